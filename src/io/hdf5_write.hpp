#pragma once

#include <functional>
#include <stdexcept>
#include <string>
#include <vector>

#include "hdf5.hpp"

namespace priorgraph::io::hdf5 {

/// Passes on the result of a library call that writes, unless it is an error.
template <class T>
T written(T status) {
  if (status < 0) throw std::runtime_error("cannot write HDF5 output: " + last_error());
  return status;
}

/// The bytes of a file that `fill` writes. It is built in memory, because the library does not
/// recover from a full disk.
std::string make_file_image(const std::function<void(hid_t file)>& fill);

/// Properties that leave out modification times, so that the same content gives the same bytes.
Handle timeless_properties(hid_t property_class);

/// UTF-8 text of `width` bytes, or of H5T_VARIABLE length.
Handle string_type(std::size_t width);

/// These replace any object of that name.
Handle create_group(hid_t parent, const std::string& name);
Handle write_dataset(hid_t parent, const std::string& name, hid_t type,
                     const std::vector<Index>& shape, const void* values);

/// Replaces any attribute of that name. With no extents, it is a single value.
void write_attribute(hid_t object, const std::string& name, hid_t type,
                     const std::vector<Index>& shape, const void* values);

}  // namespace priorgraph::io::hdf5
