#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "priorgraph/io/table.hpp"

namespace priorgraph::io {

/// Splits delimited text into rows of unquoted, trimmed fields. A space as the delimiter stands
/// for any run of spaces.
class FieldScanner {
 public:
  FieldScanner(std::string_view text, char delimiter) : rest_(text), delimiter_(delimiter) {}

  /// The next row that is not empty; false at the end of the text.
  bool next_row(std::vector<std::string>& fields);
  /// Reads one field, and returns whether another follows in its row.
  bool next_field(std::string& field);

  /// A caller may itself take whole fields off the front, short of the last of a row.
  std::string_view& rest() { return rest_; }
  /// Where the last row began, from 1.
  Index row_line() const { return row_line_; }
  Index lines_passed() const { return lines_passed_; }
  /// The text ended inside quotes.
  bool quote_open() const { return quote_open_; }

 private:
  void read_quoted(std::string& field);

  std::string_view rest_;
  char delimiter_;
  Index row_line_ = 0;
  Index lines_passed_ = 0;
  bool quote_open_ = false;
};

/// How the start of a file is laid out.
struct TableLayout {
  char delimiter = ',';
  /// As wide as the rows; empty if the text has no rows.
  std::vector<std::string> header;
  /// The header lacked its first field, as R writes it.
  bool short_header = false;
  /// Where the rows below the header begin.
  std::size_t body_offset = 0;
  Index lines_before_body = 0;
};

/// Finds the delimiter and the header from the first rows of `text`.
TableLayout find_layout(std::string_view text);

/// Collects what the numbers of a file say about commas.
class CommaEvidence {
 public:
  void add(std::string_view field);
  CommaUse verdict(char delimiter) const;

 private:
  bool decimal_comma_ = false;
  bool decimal_point_ = false;
};

/// NaN for a missing value; nothing for other text, and for a number that `comma` leaves open.
std::optional<double> parse_number(std::string_view field, CommaUse comma);

/// Why parse_number refused `field`.
std::string number_problem(std::string_view field);

}  // namespace priorgraph::io
