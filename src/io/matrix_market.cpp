#include "matrix_market.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "parallel_lines.hpp"
#include "priorgraph/io/text.hpp"
#include "priorgraph/parallel/error.hpp"
#include "quick_number.hpp"

namespace priorgraph::io {
namespace {

void skip_blanks(const char*& at) {
  while (*at == ' ' || *at == '\t') ++at;
}

/// Moves `at` past the end of its line, if nothing but blanks are left in it.
[[gnu::always_inline]] inline bool take_line_end(const char*& at, const char* end) {
  skip_blanks(at);
  if (at == end) return true;
  if (*at != '\n' && *at != '\r') return false;
  at += *at == '\r' && at + 1 != end && at[1] == '\n' ? 2 : 1;
  return true;
}

[[gnu::always_inline]] inline bool take_index(const char*& at, Index& index) {
  skip_blanks(at);
  return take_digits(at, index);
}

std::string_view line_at(const char* at, const char* end) {
  return {at, std::find_if(at, end, [](char c) { return c == '\n' || c == '\r'; })};
}

ParsedLines parse_entries(std::string_view text, Index rows, Index columns, bool cells_in_rows,
                          Range cells) {
  ParsedLines parsed;
  std::vector<Entry> entries;
  entries.reserve(text.size() / 10);
  const char* const end = text.data() + text.size();
  Index lines = 0;
  Index records = 0;
  for (const char* at = text.data(); at != end; ++lines) {
    const char* const line = at;
    Index row = 0;
    Index column = 0;
    float value = 0;
    const bool has_indices =
        take_index(at, row) && take_index(at, column) && (*at == ' ' || *at == '\t');
    if (has_indices) skip_blanks(at);
    if (!has_indices || !take_number(at, end, value) || !take_line_end(at, end)) [[unlikely]] {
      at = line;
      if (take_line_end(at, end)) continue;
      parsed.problem = in_quotes(line_at(line, end)) + " is not a row, a column and a value";
      break;
    }
    if (row < 1 || row > rows || column < 1 || column > columns) [[unlikely]] {
      parsed.problem = fmt::format("the entry at {}, {} lies outside the declared {} by {}", row,
                                   column, rows, columns);
      break;
    }
    ++records;
    if (cells_in_rows) std::swap(row, column);
    if (cells.contains(column - 1)) {
      entries.push_back(
          {static_cast<std::int32_t>(column - 1), static_cast<std::int32_t>(row - 1), value});
    }
  }
  parsed.entries = std::move(entries);
  parsed.records = records;
  parsed.lines = lines;
  return parsed;
}

void require_coordinates(const std::string& path, std::string_view banner) {
  const std::string key = title_key(banner);
  for (const char* field : {"integer", "real", "double", "unsignedinteger"}) {
    if (key == std::string("matrixmarketmatrixcoordinate") + field + "general") return;
  }
  throw InputError(path,
                   "must start with '%%MatrixMarket matrix coordinate integer general', or 'real', "
                   "but starts with " +
                       in_quotes(banner));
}

}  // namespace

MatrixMarket::MatrixMarket(std::string path) : path_(std::move(path)) {
  std::string start;
  LineReader(path_).next(start, Index{1} << 20);
  const char* at = start.data();
  const char* const end = at + start.size();
  const auto next_line = [&] {
    const std::string_view line = line_at(at, end);
    at += line.size();
    take_line_end(at, end);
    ++header_lines_;
    return trimmed(line);
  };
  std::string_view line;
  while (at != end && line.empty()) line = next_line();
  require_coordinates(path_, line);
  while (at != end && (line.empty() || line.starts_with('%'))) line = next_line();
  header_bytes_ = at - start.data();

  const std::string sizes(line);
  const char* size = sizes.data();
  if (!take_index(size, rows_) || !take_index(size, columns_) || !take_index(size, entries_) ||
      *size != '\0') {
    throw InputError(path_,
                     fmt::format("line {}: {} is not the numbers of rows, columns and entries",
                                 header_lines_, in_quotes(line)));
  }
}

void MatrixMarket::scan(Range cells, EntryStore& store) {
  Index found = 0;
  parse_lines(
      path_, header_bytes_, header_lines_,
      [&](std::string_view text) {
        return parse_entries(text, rows_, columns_, cells_in_rows_, cells);
      },
      [&](ParsedLines& parsed) {
        found += parsed.records;
        if (found > entries_)
          throw InputError(path_,
                           fmt::format("has more than the {} entries that it declares", entries_));
        store.add(parsed.entries);
      });
  if (found < entries_) {
    throw InputError(
        path_, fmt::format("is truncated: it declares {} entries, but has {}", entries_, found));
  }
}

}  // namespace priorgraph::io
