#pragma once

#include <memory>

#include "hdf5.hpp"
#include "source_parts.hpp"

namespace priorgraph::io {

/// Whether one cell's values lie together, or one feature's.
enum class Major { cell, feature };

/// A group of `data`, `indices` and `indptr`.
std::unique_ptr<MatrixReader> open_compressed_matrix(const hdf5::Object& group, Major major,
                                                     Index cells, Index features);

/// A dataset of two dimensions.
std::unique_ptr<MatrixReader> open_dense_matrix(const hdf5::Object& dataset, Major major);

}  // namespace priorgraph::io
