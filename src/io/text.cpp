#include "priorgraph/io/text.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <cstdint>

#include <unistr.h>

namespace priorgraph::io {

std::string_view trimmed(std::string_view text) {
  constexpr std::string_view kNoBreakSpace = "\xC2\xA0";
  const auto is_blank = [](char c) { return c == ' ' || c == '\t' || c == '\r' || c == '\n'; };
  while (!text.empty()) {
    if (is_blank(text.front())) {
      text.remove_prefix(1);
    } else if (is_blank(text.back())) {
      text.remove_suffix(1);
    } else if (text.starts_with(kNoBreakSpace)) {
      text.remove_prefix(kNoBreakSpace.size());
    } else if (text.ends_with(kNoBreakSpace)) {
      text.remove_suffix(kNoBreakSpace.size());
    } else {
      break;
    }
  }
  return text;
}

std::string upper_case(std::string_view text) {
  std::string upper(text);
  for (char& c : upper) c = c >= 'a' && c <= 'z' ? static_cast<char>(c - 'a' + 'A') : c;
  return upper;
}

std::string title_key(std::string_view title) {
  std::string key;
  for (const unsigned char c : title) {
    if (c >= 0x80 || std::isalnum(c) != 0) key += static_cast<char>(std::tolower(c));
  }
  return key;
}

bool is_missing(std::string_view text) {
  constexpr std::array<std::string_view, 12> kSpellings{
      "", "NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NULL", "null", "None", "-"};
  return text.size() <= 4 && std::ranges::find(kSpellings, text) != kSpellings.end();
}

bool is_utf8(std::string_view text) {
  return u8_check(reinterpret_cast<const std::uint8_t*>(text.data()), text.size()) == nullptr;
}

std::string in_quotes(std::string_view text) {
  constexpr std::size_t kLongest = 60;
  std::string shown(text.substr(0, kLongest));
  const bool ascii_only = !is_utf8(shown);
  for (char& c : shown) {
    const auto byte = static_cast<unsigned char>(c);
    if (byte < ' ' || byte == 0x7f || (ascii_only && byte > 0x7f)) c = '?';
  }
  return "'" + shown + (text.size() > kLongest ? "...'" : "'");
}

std::string some_of(std::span<const std::string> names, std::size_t limit) {
  if (names.empty()) return "none";
  std::string list;
  for (const std::string& name : names.first(std::min(limit, names.size()))) {
    list += (list.empty() ? "" : ", ") + in_quotes(name);
  }
  return names.size() > limit ? list + ", ..." : list;
}

}  // namespace priorgraph::io
