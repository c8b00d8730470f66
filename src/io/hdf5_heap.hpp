#pragma once

#include <functional>
#include <string>
#include <vector>

#include "hdf5.hpp"

namespace priorgraph::io::hdf5 {

/// Fills a buffer with the values of a dataset or attribute, converted to a type in memory.
using Read = std::function<void(hid_t memory_type, void* buffer)>;

/// Reads `count` variable-length strings.
///
/// They lie in the file's global heaps, which have no checksums and which the library parses
/// unchecked: damage there makes it crash or loop for ever. So the library gives only the
/// references, and the heaps are parsed here.
std::vector<std::string> read_heap_strings(const Object& owner, Index count, const Read& read);

}  // namespace priorgraph::io::hdf5
