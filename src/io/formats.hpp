#pragma once

#include "hdf5.hpp"
#include "priorgraph/io/cell_file.hpp"

/// One function for each format. All are rank-local.
namespace priorgraph::io {

CellFile open_h5ad(const hdf5::Object& root);

}  // namespace priorgraph::io
