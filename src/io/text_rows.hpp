#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "fields.hpp"
#include "parallel_lines.hpp"

namespace priorgraph::io {

/// The columns of a matrix in a CSV or TSV file, whichever way round it is.
struct TextColumns {
  enum class Role : char { value, text, unused };

  TableLayout layout;
  CommaUse comma = CommaUse::unknown;
  /// One per field of the header.
  std::vector<Role> roles;
  std::vector<std::string> value_titles;
  /// The columns that name or describe the rows.
  std::vector<std::string> text_titles;
  /// The first of those, in the rows that were inspected.
  std::vector<std::string> first_row_names;
};

/// Inspects the start of the file.
TextColumns find_text_columns(const std::string& path);

/// Parses whole rows. An entry's `cell` is its row, counted from the first of `lines`, and its
/// `feature` is its position among the values of that row.
ParsedLines parse_text_rows(std::string_view lines, const TextColumns& columns);

}  // namespace priorgraph::io
