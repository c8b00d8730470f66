#pragma once

#include <array>
#include <map>
#include <vector>

#include "hdf5.hpp"

namespace priorgraph::io::hdf5 {

/// Reads boxes of a numeric dataset of one or two dimensions; a list counts as one row.
///
/// The library inflates on one thread, with zlib. So chunks with the usual filters are fetched
/// raw, and decoded here on all threads.
class Numbers {
 public:
  explicit Numbers(Object dataset);

  const Object& dataset() const { return dataset_; }
  Index rows() const { return shape_[0]; }
  Index columns() const { return shape_[1]; }

  /// Writes the box to `out` row by row, as float, int32_t or Index. Values that an integer type
  /// cannot hold become its least or greatest value.
  template <class T>
  void read(Range rows, Range columns, T* out) const;
  template <class T>
  std::vector<T> read_list(Range part) const {
    std::vector<T> values(part.size());
    read({0, 1}, part, values.data());
    return values;
  }

 private:
  using Position = std::array<Index, 2>;
  struct Chunk;

  void inspect_chunks();
  Index chunk_bytes() const { return chunk_shape_[0] * chunk_shape_[1] * value_bytes_; }
  bool fetch(Chunk& chunk) const;
  void decode(const Chunk& chunk, char* out) const;
  template <class T>
  void place(Chunk& chunk, Range rows, Range columns, T* out) const;
  template <class T>
  void read_through_library(Range rows, Range columns, T* out) const;

  Object dataset_;
  bool is_list_ = true;
  Position shape_{};
  /// Zero where chunks are left to the library.
  Position chunk_shape_{};
  std::vector<H5Z_filter_t> filters_;
  /// The position of the stored type in a list of native ones.
  std::size_t value_type_ = 0;
  Index value_bytes_ = 0;
  Index file_bytes_ = 0;
  /// Decoded chunks that the last read used only in part, as the next one usually wants the rest.
  mutable std::map<Position, std::vector<char>> unfinished_;
};

}  // namespace priorgraph::io::hdf5
