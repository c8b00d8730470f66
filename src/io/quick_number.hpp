#pragma once

#include <cstdint>

#include <fast_float/fast_float.h>

/// The inner loops of the text readers. Both take text that is followed by a byte that is not a
/// digit, as any part of a std::string is that ends with a line.
namespace priorgraph::io {

/// Reads up to 18 digits and moves `at` past them. False if there are none.
inline bool take_digits(const char*& at, std::int64_t& number) {
  const char* const start = at;
  std::uint64_t sum = 0;
  for (unsigned digit = 0; (digit = static_cast<unsigned char>(*at) - '0') < 10; ++at)
    sum = sum * 10 + digit;
  number = static_cast<std::int64_t>(sum);
  return at != start && at - start <= 18;
}

/// Reads a plain decimal number and moves `at` past it.
inline bool take_number(const char*& at, const char* end, float& number) {
  const char* const start = at;
  std::int64_t whole = 0;
  if (take_digits(at, whole) && *at != '.' && (*at | 0x20) != 'e') {
    number = static_cast<float>(whole);
    return true;
  }
  const auto result = fast_float::from_chars(start, end, number);
  at = result.ptr;
  return result.ec == std::errc();
}

}  // namespace priorgraph::io
