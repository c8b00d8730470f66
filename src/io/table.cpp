#include "priorgraph/io/table.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "fields.hpp"
#include "line_reader.hpp"
#include "priorgraph/io/text.hpp"
#include "priorgraph/parallel/error.hpp"

namespace priorgraph::io {
namespace {

// Each field costs 32 bytes or more, however short it is.
constexpr Index kMaxTableFields = 100'000'000;

using RowVisitor = std::function<void(Index line, std::vector<std::string>& fields)>;

void scan_rows(const std::string& path, std::string_view text, char delimiter, Index lines_before,
               const RowVisitor& visit) {
  FieldScanner scanner(text, delimiter);
  for (std::vector<std::string> fields; scanner.next_row(fields);) {
    const Index line = lines_before + scanner.row_line();
    if (scanner.quote_open()) {
      throw InputError(path, fmt::format("line {}: a quote is never closed", line));
    }
    while (fields.back().empty()) fields.pop_back();
    visit(line, fields);
  }
}

void require_few_fields(const std::string& path, Index fields) {
  if (fields <= kMaxTableFields) return;
  throw InputError(path,
                   fmt::format("is past the limit of {} fields for a table", kMaxTableFields));
}

/// Spreadsheets keep columns that were once used.
void drop_empty_columns(Table& table) {
  for (std::size_t column = table.header.size(); column-- > 0;) {
    const auto is_empty = [&](const auto& row) { return row[column].empty(); };
    if (table.rows.empty() || !is_empty(table.header) || !std::ranges::all_of(table.rows, is_empty))
      continue;
    table.header.erase(table.header.begin() + column);
    for (auto& row : table.rows) row.erase(row.begin() + column);
  }
}

}  // namespace

std::optional<std::size_t> Table::find_column(
    std::initializer_list<std::string_view> titles) const {
  for (const std::string_view title : titles) {
    const auto found = std::ranges::find(header, title_key(title), title_key);
    if (found != header.end()) return found - header.begin();
  }
  return std::nullopt;
}

bool Table::is_number(std::size_t row, std::size_t column) const {
  return parse_number(rows[row][column], comma).has_value();
}

double Table::number(std::size_t row, std::size_t column) const {
  if (const auto value = parse_number(rows[row][column], comma)) return *value;
  throw InputError(path, fmt::format("line {}, column {}: {}", lines[row],
                                     in_quotes(header[column]), number_problem(rows[row][column])));
}

Table read_table(const std::string& path) {
  const std::string text = read_text(path);
  TableLayout layout = find_layout(text);
  if (layout.header.empty()) throw InputError(path, "the table is empty");
  require_few_fields(path, std::ranges::count(text, layout.delimiter));
  Table table{.path = path, .header = std::move(layout.header)};
  const std::size_t width = table.header.size();
  CommaEvidence commas;
  const auto add_row = [&](Index line, std::vector<std::string>& fields) {
    if (fields.size() > width) {
      throw InputError(path, fmt::format("line {} has {} fields, but the header has {}", line,
                                         fields.size(), width));
    }
    require_few_fields(path, (table.rows.size() + 1) * width);
    for (const std::string& field : fields) commas.add(field);
    fields.resize(width);
    table.rows.push_back(fields);
    table.lines.push_back(line);
  };
  scan_rows(path, std::string_view(text).substr(layout.body_offset), layout.delimiter,
            layout.lines_before_body, add_row);
  table.comma = commas.verdict(layout.delimiter);
  drop_empty_columns(table);
  return table;
}

void for_each_row(const std::string& path, const RowVisitor& visit) {
  const std::string text = read_text(path);
  char delimiter = '\t';
  if (text.find('\t') == std::string::npos) {
    delimiter = std::ranges::count(text, ';') > std::ranges::count(text, ',') ? ';' : ',';
  }
  require_few_fields(path, std::ranges::count(text, delimiter));
  scan_rows(path, text, delimiter, 0, visit);
}

}  // namespace priorgraph::io
