#pragma once

#include <span>
#include <string>

#include "priorgraph/io/cell_file.hpp"

namespace priorgraph::io {

/// Tells from the look of the names which way round a table is: real gene names against barcodes
/// and the like. Returns `automatic` if neither side shows any.
Orientation orientation_from_names(std::span<const std::string> row_names,
                                   std::span<const std::string> column_names);

/// The weaker signs: the title above the row names, and names that only number their rows.
Orientation orientation_from_hints(const std::string& corner,
                                   std::span<const std::string> row_names,
                                   std::span<const std::string> column_names);

}  // namespace priorgraph::io
