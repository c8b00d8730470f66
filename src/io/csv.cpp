#include "priorgraph/io/csv.hpp"

#include <charconv>
#include <cmath>

#include <fmt/core.h>

namespace priorgraph::io {
namespace {

bool is_signed_number(std::string_view text) {
  const std::string_view digits = text.substr(1);
  double value = 0;
  return (text[0] == '-' || text[0] == '+') &&
         digits.find_first_not_of("0123456789.eE-+") == std::string::npos &&
         (digits.empty() ||
          std::from_chars(digits.data(), digits.data() + digits.size(), value).ptr ==
              digits.data() + digits.size());
}

/// Leading apostrophes are looked through, so that a guard can always be told from the name.
bool needs_guard(std::string_view text) {
  const std::size_t start = text.find_first_not_of("' \n");
  if (start == std::string::npos) return false;
  text.remove_prefix(start);
  return std::string_view("=+-@\t\r").find(text[0]) != std::string::npos && !is_signed_number(text);
}

}  // namespace

void CsvWriter::start_field() {
  if (row_started_) text_ += ',';
  row_started_ = true;
}

CsvWriter& CsvWriter::add(std::string_view text) {
  start_field();
  // Semicolons and tabs are quoted too, as some spreadsheets would split the name there.
  const bool quoted = text.find_first_of(",;\t\"\r\n") != std::string::npos;
  if (quoted) text_ += '"';
  if (needs_guard(text)) text_ += '\'';
  for (const char c : text) text_.append(c == '"' ? 2 : 1, c);
  if (quoted) text_ += '"';
  return *this;
}

CsvWriter& CsvWriter::add(double value, int digits) {
  start_field();
  if (!std::isnan(value)) text_ += fmt::format("{:.{}g}", value, digits);
  return *this;
}

void CsvWriter::end_row() {
  text_ += '\n';
  row_started_ = false;
}

void CsvWriter::add_row(std::initializer_list<std::string_view> fields) {
  for (const std::string_view field : fields) add(field);
  end_row();
}

std::string_view without_formula_guard(std::string_view field) {
  return field.starts_with('\'') && needs_guard(field) ? field.substr(1) : field;
}

}  // namespace priorgraph::io
