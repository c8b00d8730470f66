#pragma once

#include <cstdint>
#include <string_view>

#include "priorgraph/compute/view.hpp"

namespace priorgraph::compute {

/// Random numbers are functions of a key, such as (seed, cell, walk, step), and never of a shared
/// generator's state. Results then do not depend on threads, ranks or device.
using Key = std::uint64_t;

/// The SplitMix64 output function (Steele, Lea and Flood 2014).
PRIORGRAPH_HOST_DEVICE inline Key mix(Key key) {
  key += 0x9e3779b97f4a7c15ULL;
  key = (key ^ (key >> 30)) * 0xbf58476d1ce4e5b9ULL;
  key = (key ^ (key >> 27)) * 0x94d049bb133111ebULL;
  return key ^ (key >> 31);
}

template <class... More>
PRIORGRAPH_HOST_DEVICE Key mix(Key first, Key second, More... more) {
  return mix(mix(first) ^ second, more...);
}

/// In [0, 1), from a mixed key.
PRIORGRAPH_HOST_DEVICE inline float uniform(Key mixed) {
  return static_cast<float>(mixed >> 40) * 0x1p-24F;
}

/// In [0, count), from a mixed key.
PRIORGRAPH_HOST_DEVICE inline std::uint32_t uniform_below(Key mixed, std::uint32_t count) {
  return static_cast<std::uint32_t>(((mixed >> 32) * count) >> 32);
}

/// The same on every machine, unlike std::hash.
inline Key key_of(std::string_view text) {
  Key key = text.size();
  for (const unsigned char byte : text) key = mix(key ^ byte);
  return key;
}

}  // namespace priorgraph::compute
