#pragma once

#include <functional>
#include <string>

#include "priorgraph/parallel/error.hpp"

namespace priorgraph::testing {

/// The message of the InputError that `work` throws, or "accepted".
inline std::string refusal(const std::function<void()>& work) {
  try {
    work();
  } catch (const InputError& error) {
    return error.what();
  }
  return "accepted";
}

}  // namespace priorgraph::testing
