#include "fields.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include <fast_float/fast_float.h>

#include "priorgraph/io/csv.hpp"
#include "priorgraph/io/text.hpp"

namespace priorgraph::io {
namespace {

constexpr Index kRowsToInspect = 40;

struct Shape {
  /// The commonest number of fields above one, and the number of rows that have it.
  std::size_t width = 1;
  Index rows_of_width = 0;
  Index rows = 0;
};

Shape shape_of(std::string_view text, char delimiter) {
  FieldScanner scanner(text, delimiter);
  std::map<std::size_t, Index> rows_by_width;
  Shape shape;
  for (std::vector<std::string> fields; shape.rows < kRowsToInspect && scanner.next_row(fields);) {
    if (fields[0].starts_with('#') && rows_by_width.empty()) continue;
    ++rows_by_width[fields.size()];
    ++shape.rows;
  }
  for (const auto& [width, rows] : rows_by_width) {
    if (width > 1 && rows >= shape.rows_of_width) shape = {width, rows, shape.rows};
  }
  return shape;
}

std::pair<char, std::size_t> find_delimiter_and_width(std::string_view text) {
  char delimiter = ',';
  Shape best;
  // Commas come last, as they also occur inside numbers and names: they must fit clearly better.
  for (const char candidate : {'\t', ';', ','}) {
    const Shape shape = shape_of(text, candidate);
    if (2 * shape.rows_of_width > 3 * best.rows_of_width) {
      delimiter = candidate;
      best = shape;
    }
  }
  if (3 * best.rows_of_width < best.rows || best.width == 1) {
    const Shape spaced = shape_of(text, ' ');
    if (spaced.rows > 1 && spaced.rows_of_width >= spaced.rows - 1) return {' ', spaced.width};
  }
  return {delimiter, best.width};
}

std::optional<double> parse_plain(std::string_view text) {
  if (text.starts_with('+')) text.remove_prefix(1);
  double value = 0;
  const auto [end, error] = fast_float::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
  return value;
}

bool is_title(const std::vector<std::string>& row, const std::vector<std::string>& next,
              std::size_t width) {
  const auto is_comment = [](const auto& fields) { return fields[0].starts_with('#'); };
  if (is_comment(row) && (row.size() < width || is_comment(next))) return true;
  if (width == 1) return false;
  if (row.size() + 1 == width) {
    // R's short header, unless it reads like a sentence and what follows could be the header.
    const auto has_words = [](const auto& field) {
      return field.find_first_of(" =:") != std::string::npos;
    };
    const auto is_number = [](const auto& field) {
      return parse_number(field, CommaUse::unknown).has_value();
    };
    return next.size() < width || next[0].empty() ||
           (width <= 4 && std::ranges::any_of(row, has_words) &&
            std::ranges::none_of(next, is_number));
  }
  // A spreadsheet pads a title with delimiters.
  const auto filled = std::ranges::count_if(row, [](const auto& field) { return !field.empty(); });
  const bool mostly_empty = !row[0].empty() && (filled == 1 || (filled == 2 && width > 4));
  return row.size() < width || mostly_empty;
}

/// `text` without the `mark`s that group its leading digits in threes; nothing if they do not.
std::optional<std::string> ungrouped(std::string_view text, char mark) {
  const std::size_t sign = text.starts_with('-') || text.starts_with('+') ? 1 : 0;
  const auto digits_from = [&](std::size_t at) {
    return std::min(text.find_first_not_of("0123456789", at), text.size()) - at;
  };
  const std::size_t leading = digits_from(sign);
  if (leading == 0 || leading > 3 || text[sign] == '0') return std::nullopt;
  std::size_t at = sign + leading;
  std::string plain(text.substr(0, at));
  for (; at < text.size() && text[at] == mark; at += 4) {
    if (digits_from(at + 1) != 3) return std::nullopt;
    plain += text.substr(at + 1, 3);
  }
  return plain.append(text.substr(at));
}

std::optional<double> parse_with_decimal_point(std::string_view text) {
  if (const auto value = parse_plain(text)) return value;
  const auto plain = ungrouped(text, ',');
  return plain ? parse_plain(*plain) : std::nullopt;
}

std::optional<double> parse_with_decimal_comma(std::string_view text) {
  std::string plain = ungrouped(text, '.').value_or(std::string(text));
  if (plain.find('.') != std::string::npos) return std::nullopt;
  std::ranges::replace(plain, ',', '.');
  return parse_plain(plain);
}

}  // namespace

void FieldScanner::read_quoted(std::string& field) {
  do {
    const std::size_t close = rest_.find('"', 1);
    quote_open_ = close == std::string::npos;
    const std::string_view part = rest_.substr(1, close - 1);
    field += part;
    lines_passed_ += std::ranges::count(part, '\n');
    rest_.remove_prefix(quote_open_ ? rest_.size() : close + 1);
    if (rest_.starts_with('"')) field += '"';
  } while (rest_.starts_with('"'));
}

bool FieldScanner::next_field(std::string& field) {
  const auto skip_spaces = [&] {
    while (rest_.starts_with(' ')) rest_.remove_prefix(1);
  };
  const auto is_line_end = [](char c) { return c == '\n' || c == '\r'; };
  field.clear();
  skip_spaces();
  if (rest_.starts_with('"')) read_quoted(field);
  std::size_t end = 0;
  while (end < rest_.size() && rest_[end] != delimiter_ && !is_line_end(rest_[end])) ++end;
  field += rest_.substr(0, end);
  rest_.remove_prefix(end);
  const std::string_view core = without_formula_guard(trimmed(field));
  if (core.size() != field.size()) field = std::string(core);

  if (delimiter_ == ' ') skip_spaces();
  if (rest_.empty()) return false;
  if (!is_line_end(rest_[0])) {
    if (delimiter_ != ' ') rest_.remove_prefix(1);
    return true;
  }
  rest_.remove_prefix(rest_.starts_with("\r\n") ? 2 : 1);
  ++lines_passed_;
  return false;
}

bool FieldScanner::next_row(std::vector<std::string>& fields) {
  while (!rest_.empty()) {
    row_line_ = lines_passed_ + 1;
    fields.clear();
    while (next_field(fields.emplace_back())) continue;
    if (std::ranges::any_of(fields, [](const auto& field) { return !field.empty(); })) return true;
  }
  return false;
}

TableLayout find_layout(std::string_view text) {
  const auto [delimiter, width] = find_delimiter_and_width(text);
  TableLayout layout{.delimiter = delimiter};
  FieldScanner scanner(text, delimiter);
  std::vector<std::string> next;
  for (bool more = scanner.next_row(next); more;) {
    layout.header = next;
    layout.body_offset = text.size() - scanner.rest().size();
    layout.lines_before_body = scanner.lines_passed();
    more = scanner.next_row(next) && is_title(layout.header, next, width);
  }
  layout.short_header = !layout.header.empty() && layout.header.size() + 1 == width;
  if (layout.short_header) layout.header.insert(layout.header.begin(), "");
  return layout;
}

void CommaEvidence::add(std::string_view field) {
  if (field.find_first_of(".,") == std::string::npos) return;
  const bool with_point = parse_with_decimal_point(field).has_value();
  const bool with_comma = parse_with_decimal_comma(field).has_value();
  decimal_point_ |= with_point && !with_comma;
  decimal_comma_ |= with_comma && !with_point;
}

CommaUse CommaEvidence::verdict(char delimiter) const {
  if (decimal_point_) return decimal_comma_ ? CommaUse::unknown : CommaUse::thousands;
  // Quoted lists such as "1,2" occur in comma-separated files, but points there are still decimal.
  return decimal_comma_ && delimiter != ',' ? CommaUse::decimal : CommaUse::unknown;
}

std::optional<double> parse_number(std::string_view field, CommaUse comma) {
  if (is_missing(field)) return NAN;
  constexpr std::string_view kUnicodeMinus = "\xE2\x88\x92";
  if (field.starts_with(kUnicodeMinus)) {
    return parse_number("-" + std::string(field.substr(kUnicodeMinus.size())), comma);
  }
  if (comma == CommaUse::decimal) return parse_with_decimal_comma(field);
  if (comma == CommaUse::thousands) return parse_with_decimal_point(field);
  if (const auto value = parse_plain(field)) return value;
  const auto with_point = parse_with_decimal_point(field);
  const auto with_comma = parse_with_decimal_comma(field);
  if (with_point && with_comma) return std::nullopt;
  return with_point ? with_point : with_comma;
}

std::string number_problem(std::string_view field) {
  if (!parse_with_decimal_point(field) && !parse_with_decimal_comma(field)) {
    return in_quotes(field) + " is not a number";
  }
  return "the decimal mark of " + in_quotes(field) +
         " is unclear; save the file with decimal points and no thousands separators";
}

}  // namespace priorgraph::io
