#include "hdf5_numbers.hpp"

#include <algorithm>
#include <cstring>
#include <filesystem>
#include <limits>
#include <tuple>

#include <libdeflate.h>
#include <lzf.h>

#include "priorgraph/parallel/threads.hpp"

namespace priorgraph::io::hdf5 {
namespace {

constexpr Index kMostUnfinishedBytes = Index{512} << 20;
// One MPI-IO call cannot move 2 GiB.
constexpr Index kMostValuesPerCall = Index{1} << 26;
constexpr Index kGreatestCompression = 1100;

using StoredTypes =
    std::tuple<float, double, std::int8_t, std::uint8_t, std::int16_t, std::uint16_t, std::int32_t,
               std::uint32_t, std::int64_t, std::uint64_t>;
constexpr std::size_t kStoredTypes = std::tuple_size_v<StoredTypes>;

std::size_t position_in_stored_types(hid_t type) {
  const std::array<hid_t, kStoredTypes> natives{
      H5T_NATIVE_FLOAT,  H5T_NATIVE_DOUBLE, H5T_NATIVE_INT8,   H5T_NATIVE_UINT8, H5T_NATIVE_INT16,
      H5T_NATIVE_UINT16, H5T_NATIVE_INT32,  H5T_NATIVE_UINT32, H5T_NATIVE_INT64, H5T_NATIVE_UINT64};
  const auto is_type = [&](hid_t native) { return H5Tequal(type, native) > 0; };
  return std::ranges::find_if(natives, is_type) - natives.begin();
}

template <class To, class From>
To saturated(From value) {
  using Limits = std::numeric_limits<To>;
  if constexpr (std::is_floating_point_v<To>) {
    return static_cast<To>(value);
  } else if constexpr (std::is_floating_point_v<From>) {
    const bool fits = value >= 0 && value < static_cast<From>(Limits::max());
    return fits ? static_cast<To>(value) : Limits::min();
  } else {
    return std::in_range<To>(value) ? static_cast<To>(value) : Limits::min();
  }
}

template <class To, std::size_t kType = 0>
void convert(std::size_t type, const char* from, Index count, To* to) {
  if constexpr (kType < kStoredTypes) {
    if (type != kType) return convert<To, kType + 1>(type, from, count, to);
    const auto* values = reinterpret_cast<const std::tuple_element_t<kType, StoredTypes>*>(from);
#pragma omp simd
    for (Index i = 0; i < count; ++i) to[i] = saturated<To>(values[i]);
  }
}

/// The shuffle filter stores all first bytes, then all second bytes, and so on.
template <class Word>
void unshuffle(const char* planes, Index count, char* out) {
  const auto* bytes = reinterpret_cast<const std::uint8_t*>(planes);
#pragma omp simd
  for (Index i = 0; i < count; ++i) {
#pragma GCC unroll 8
    for (std::size_t b = 0; b < sizeof(Word); ++b) out[i * sizeof(Word) + b] = bytes[b * count + i];
  }
}

bool inflate(std::string_view stored, char* out, Index bytes) {
  thread_local const std::unique_ptr<libdeflate_decompressor, void (*)(libdeflate_decompressor*)>
      inflater(libdeflate_alloc_decompressor(), libdeflate_free_decompressor);
  if (!inflater) throw std::bad_alloc();
  return libdeflate_zlib_decompress(inflater.get(), stored.data(), stored.size(), out, bytes,
                                    nullptr) == LIBDEFLATE_SUCCESS;
}

char* room_in(std::vector<char>& buffer, Index bytes) {
  if (std::ssize(buffer) < bytes) buffer.resize(bytes);
  return buffer.data();
}

}  // namespace

struct Numbers::Chunk {
  Position corner{};
  std::unique_ptr<char[]> stored;
  Index stored_bytes = 0;
  std::uint32_t skipped_filters = 0;
  bool keep = false;
  std::vector<char> decoded;
};

Numbers::Numbers(Object dataset) : dataset_(std::move(dataset)) {
  const std::vector<Index> shape = dataset_.shape();
  if (shape.empty() || shape.size() > 2) dataset_.fail("is neither a list nor a matrix");
  is_list_ = shape.size() == 1;
  shape_ = {is_list_ ? 1 : shape[0], shape.back()};
  const Handle type = dataset_.type();
  const H5T_class_t kind = H5Tget_class(type);
  if (kind != H5T_INTEGER && kind != H5T_FLOAT && kind != H5T_ENUM) {
    dataset_.fail("does not hold numbers");
  }
  value_type_ = position_in_stored_types(type);
  value_bytes_ = H5Tget_size(type);
  if (value_bytes_ > 16) dataset_.fail("declares an absurd type");
  file_bytes_ = std::filesystem::file_size(dataset_.path());
  if (value_type_ < kStoredTypes) inspect_chunks();
}

void Numbers::inspect_chunks() {
  const Handle properties(dataset_.check(H5Dget_create_plist(dataset_.id())));
  if (H5Pget_layout(properties) != H5D_CHUNKED) return;
  for (int i = 0; i < H5Pget_nfilters(properties); ++i) {
    filters_.push_back(
        H5Pget_filter2(properties, i, nullptr, nullptr, nullptr, 0, nullptr, nullptr));
  }
  const bool shuffled = !filters_.empty() && filters_[0] == H5Z_FILTER_SHUFFLE;
  const bool compressed =
      !filters_.empty() && (filters_.back() == H5Z_FILTER_DEFLATE || filters_.back() == kLzfFilter);
  if (!compressed || filters_.size() != (shuffled ? 2 : 1)) return;
  std::array<hsize_t, 2> extents{};
  if (H5Pget_chunk(properties, 2, extents.data()) != (is_list_ ? 1 : 2)) {
    dataset_.fail("has chunks of the wrong shape");
  }
  if (is_list_) extents = {1, extents[0]};
  const double bytes = 1.0 * extents[0] * extents[1] * value_bytes_;
  if (bytes == 0 || bytes > 0x1p32) dataset_.fail("declares an absurd chunk size");
  chunk_shape_ = {static_cast<Index>(extents[0]), static_cast<Index>(extents[1])};
}

bool Numbers::fetch(Chunk& chunk) const {
  const std::array<hsize_t, 2> corner{static_cast<hsize_t>(chunk.corner[0]),
                                      static_cast<hsize_t>(chunk.corner[1])};
  const hsize_t* offset = &corner[is_list_ ? 1 : 0];
  hsize_t bytes = 0;
  if (H5Dget_chunk_storage_size(dataset_.id(), offset, &bytes) < 0 || bytes == 0) return false;
  chunk.stored_bytes = bytes;
  if (bytes > static_cast<hsize_t>(file_bytes_) ||
      chunk_bytes() > kGreatestCompression * chunk.stored_bytes) {
    dataset_.fail("has a damaged chunk");
  }
  chunk.stored = std::make_unique_for_overwrite<char[]>(bytes);
  dataset_.check(H5Dread_chunk(dataset_.id(), H5P_DEFAULT, offset, &chunk.skipped_filters,
                               chunk.stored.get()));
  return true;
}

void Numbers::decode(const Chunk& chunk, char* out) const {
  const auto applied = [&](std::size_t filter) {
    return (chunk.skipped_filters >> filter & 1) == 0;
  };
  const bool shuffled = filters_.size() == 2 && applied(0) && value_bytes_ > 1;
  thread_local std::vector<char> planes;
  const Index bytes = chunk_bytes();
  char* plain = shuffled ? room_in(planes, bytes) : out;
  const std::string_view stored(chunk.stored.get(), chunk.stored_bytes);
  bool whole = false;
  if (!applied(filters_.size() - 1)) {
    whole = static_cast<Index>(stored.copy(plain, bytes)) == bytes;
  } else if (filters_.back() == kLzfFilter) {
    whole = lzf_decompress(stored.data(), stored.size(), plain, bytes) == bytes;
  } else {
    whole = inflate(stored, plain, bytes);
  }
  if (!whole) dataset_.fail("has a damaged chunk");
  if (!shuffled) return;
  if (value_bytes_ == 2) unshuffle<std::uint16_t>(plain, bytes / 2, out);
  if (value_bytes_ == 4) unshuffle<std::uint32_t>(plain, bytes / 4, out);
  if (value_bytes_ == 8) unshuffle<std::uint64_t>(plain, bytes / 8, out);
}

template <class T>
void Numbers::place(Chunk& chunk, Range rows, Range columns, T* out) const {
  thread_local std::vector<char> scratch;
  const char* decoded = chunk.decoded.data();
  if (chunk.decoded.empty()) {
    char* room = room_in(chunk.keep ? chunk.decoded : scratch, chunk_bytes());
    decode(chunk, room);
    chunk.stored.reset();
    decoded = room;
  }
  const auto [top, left] = chunk.corner;
  const Range down = overlap(rows, {top, top + chunk_shape_[0]});
  const Range across = overlap(columns, {left, left + chunk_shape_[1]});
  for (Index row = down.begin; row < down.end; ++row) {
    const Index from = (row - top) * chunk_shape_[1] + across.begin - left;
    convert(value_type_, decoded + from * value_bytes_, across.size(),
            out + (row - rows.begin) * columns.size() + across.begin - columns.begin);
  }
}

template <class T>
void Numbers::read_through_library(Range rows, Range columns, T* out) const {
  const auto read_box = [&](const std::vector<Range>& box, const std::vector<Index>& shape, T* to) {
    dataset_.check(H5Dread(dataset_.id(), native_type<T>(), make_space(shape),
                           select_box(dataset_.id(), box), H5P_DEFAULT, to));
  };
  const Range along = is_list_ ? columns : rows;
  const Index width = is_list_ ? 1 : columns.size();
  const Index step = std::max<Index>(1, kMostValuesPerCall / width);
  for (Index at = along.begin; at < along.end; at += step) {
    const Range part{at, std::min(along.end, at + step)};
    T* to = out + (at - along.begin) * width;
    if (is_list_) {
      read_box({part}, {part.size()}, to);
    } else {
      read_box({part, columns}, {part.size(), width}, to);
    }
  }
}

template <class T>
void Numbers::read(Range rows, Range columns, T* out) const {
  if (rows.size() == 0 || columns.size() == 0) return;
  if (rows.end > shape_[0] || columns.end > shape_[1]) dataset_.fail("is too short");
  const auto [height, width] = chunk_shape_;
  if (width == 0) return read_through_library(rows, columns, out);

  auto earlier = std::exchange(unfinished_, {});
  std::vector<Chunk> chunks;
  Index kept_bytes = 0;
  for (Index top = rows.begin / height * height; top < rows.end; top += height) {
    for (Index left = columns.begin / width * width; left < columns.end; left += width) {
      Chunk& chunk = chunks.emplace_back(Chunk{.corner = {top, left}});
      const bool goes_on = std::min(top + height, shape_[0]) > rows.end ||
                           std::min(left + width, shape_[1]) > columns.end;
      chunk.keep = goes_on && kept_bytes < kMostUnfinishedBytes;
      kept_bytes += chunk.keep ? chunk_bytes() : 0;
      if (const auto found = earlier.find(chunk.corner); found != earlier.end()) {
        chunk.decoded = std::move(found->second);
      } else if (!fetch(chunk)) {
        // Only the library knows the fill value of a chunk that was never written.
        return read_through_library(rows, columns, out);
      }
    }
  }
  earlier.clear();
  parallel::for_each(chunks.size(), [&](Index i) { place(chunks[i], rows, columns, out); });
  for (Chunk& chunk : chunks) {
    if (chunk.keep) unfinished_[chunk.corner] = std::move(chunk.decoded);
  }
}

template void Numbers::read(Range, Range, float*) const;
template void Numbers::read(Range, Range, std::int32_t*) const;
template void Numbers::read(Range, Range, Index*) const;

}  // namespace priorgraph::io::hdf5
