#pragma once

#include <string>
#include <vector>

#include "hdf5_write.hpp"
#include "priorgraph/io/h5ad_writer.hpp"

/// Writers for the elements of AnnData's on-disk format. Each replaces any element of its name.
/// They write variable-length strings, which MPI-IO cannot, so the file must be open on one rank.
namespace priorgraph::io::anndata {

/// Room for the headers, trees and heaps of a few elements.
constexpr Index kMetadataBytes = Index{1} << 18;

/// Opens a file for changes, with disk space for `bytes` more.
hdf5::Handle open_for_update(const std::string& path, Index bytes);
/// An upper bound on the space that these take in a file.
Index stored_bytes(const std::vector<std::string>& texts);

void set_encoding(hid_t element, const std::string& type, const std::string& version);
/// Opens the mapping, such as "obsm", and makes it first if it is absent.
hdf5::Handle open_dict(hid_t parent, const std::string& name);
/// A data frame that has only its index so far.
hdf5::Handle write_frame(hid_t parent, const std::string& name,
                         const std::vector<std::string>& index);
void set_column_order(hid_t frame, const std::vector<std::string>& titles);

void write_strings(hid_t parent, const std::string& name, const std::vector<std::string>& texts);
void write_array(hid_t parent, const std::string& name, hid_t type, const std::vector<Index>& shape,
                 const void* values);
void write_column(hid_t frame, const CellColumn& column);

}  // namespace priorgraph::io::anndata
