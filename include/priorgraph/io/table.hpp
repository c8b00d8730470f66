#pragma once

#include <functional>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "priorgraph/parallel/range.hpp"

namespace priorgraph::io {

/// Tables are held in memory, so larger ones are refused.
constexpr Index kMaxTableBytes = Index{1} << 29;

/// What a comma inside a number means in one file.
enum class CommaUse { unknown, decimal, thousands };

/// A small table of text. Fields are unquoted and trimmed; every row is as wide as the header.
struct Table {
  std::string path;
  /// The first row below any title. R's short header gets "" in front. In a file that has no
  /// header, these are data.
  std::vector<std::string> header;
  std::vector<std::vector<std::string>> rows;
  /// Each row's line in the file, from 1.
  std::vector<Index> lines;
  CommaUse comma = CommaUse::unknown;

  /// The column under the first of these titles that is present, ignoring case and punctuation.
  std::optional<std::size_t> find_column(std::initializer_list<std::string_view> titles) const;
  /// Whether number() would accept the field.
  bool is_number(std::size_t row, std::size_t column) const;
  /// NaN for a missing value. Other text, or an ambiguous number, is an InputError naming the line.
  double number(std::size_t row, std::size_t column) const;
};

/// Reads a UTF-8 table as people save them: gzipped or not, with commas, semicolons or tabs,
/// quotes, any line ends, empty rows and title lines. Rank-local; wrap it in Comm::agree.
Table read_table(const std::string& path);

/// For files whose rows differ in length, such as GMT: visits each row that is not empty, with its
/// line number and its unquoted, trimmed fields less any empty ones at the end. Tabs separate the
/// fields if the file has any, else semicolons or commas. Rank-local.
void for_each_row(const std::string& path,
                  const std::function<void(Index line, std::vector<std::string>& fields)>& visit);

}  // namespace priorgraph::io
