#pragma once

#include "hdf5.hpp"
#include "priorgraph/io/cell_file.hpp"

/// One function for each format. All are rank-local.
namespace priorgraph::io {

CellFile open_h5ad(const hdf5::Object& root);
CellFile open_loom(const hdf5::Object& root);

/// The groups of a 10x HDF5 file that hold a matrix; none in any other file.
std::vector<std::string> tenx_groups(const hdf5::Object& root);
CellFile open_tenx_hdf5(const hdf5::Object& root, const FileOptions& options);

/// `path` is the folder, or the .mtx file in it.
CellFile open_matrix_market(const std::string& path, const FileOptions& options);

/// `keep_values` says that this rank will read all cells, so that one scan of the file is enough.
CellFile open_text_matrix(const std::string& path, const FileOptions& options, bool keep_values);

/// Throws InputError with the command that converts it, if `path` is named as a format that is
/// common but not read here.
void refuse_foreign_format(const std::string& path);

}  // namespace priorgraph::io
