#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "entry_store.hpp"
#include "line_reader.hpp"

namespace priorgraph::io {

/// What was found in a run of lines of a text matrix.
struct ParsedLines {
  std::vector<Entry> entries;
  /// The text fields of each row, one row after the other.
  std::vector<std::string> texts;
  /// Rows of a table, or entries of a coordinate list, whether they were kept or not.
  Index records = 0;
  /// The number of whole lines that were parsed.
  Index lines = 0;
  /// What is wrong with the line after those, if anything.
  std::string problem;
};

/// Parses a file's lines on all threads while the next ones are inflated, and hands the results to
/// `take` in order, one at a time. The first `skipped_bytes` hold `skipped_lines` lines.
/// A problem becomes an InputError that names its line.
void parse_lines(const std::string& path, Index skipped_bytes, Index skipped_lines,
                 const std::function<ParsedLines(std::string_view lines)>& parse,
                 const std::function<void(ParsedLines&)>& take);

}  // namespace priorgraph::io
