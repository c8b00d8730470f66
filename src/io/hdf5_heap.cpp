#include "hdf5_heap.hpp"

#include <filesystem>

#include "file.hpp"

namespace priorgraph::io::hdf5 {
namespace {

// One damaged reference after another could otherwise copy a whole heap each.
constexpr std::uint64_t kLongestString = 1 << 16;

/// The sizes in bytes that the file's superblock sets.
struct Geometry {
  std::size_t address = 0;
  std::size_t length = 0;
  hsize_t user_block = 0;
};

Geometry geometry_of(const Object& owner) {
  const Handle properties(owner.check(H5Fget_create_plist(owner.file_id())));
  Geometry geometry;
  owner.check(H5Pget_sizes(properties, &geometry.address, &geometry.length));
  owner.check(H5Pget_userblock(properties, &geometry.user_block));
  return geometry;
}

std::uint64_t little_endian(std::string_view bytes) {
  std::uint64_t number = 0;
  for (std::size_t i = bytes.size(); i-- > 0;)
    number = number << 8 | static_cast<std::uint8_t>(bytes[i]);
  return number;
}

std::size_t padded(std::size_t bytes) { return (bytes + 7) / 8 * 8; }

/// A type to which variable-length strings "convert" by staying the references that they are.
Handle reference_type(std::size_t bytes) {
  Handle type(H5Tcreate(H5T_OPAQUE, bytes));
  const H5T_conv_t leave_as_is = [](hid_t from, hid_t to, H5T_cdata_t* state, std::size_t,
                                    std::size_t, std::size_t, void*, void*, hid_t) -> herr_t {
    return state->command != H5T_CONV_INIT || H5Tget_size(from) == H5Tget_size(to) ? 0 : -1;
  };
  [[maybe_unused]] static const bool registered = [&] {
    const Handle text(H5Tcopy(H5T_C_S1));
    H5Tset_size(text, H5T_VARIABLE);
    return H5Tregister(H5T_PERS_SOFT, "heap references", text, type, leave_as_is) >= 0;
  }();
  return type;
}

/// Holds one heap at a time; a list's strings mostly follow each other in a few of them.
class HeapReader {
 public:
  HeapReader(const Object& owner, Geometry geometry)
      : owner_(owner),
        geometry_(geometry),
        file_(File::for_reading(owner.path())),
        file_bytes_(std::filesystem::file_size(owner.path())) {}

  std::string_view object(std::uint64_t heap, std::uint64_t index) {
    if (heap != address_) load(heap);
    require(index < objects_.size());
    return objects_[index];
  }

  void require(bool sound) const {
    if (!sound) owner_.fail("has damaged text");
  }

 private:
  void read_bytes(std::uint64_t count) {
    require(address_ < file_bytes_ && count <= file_bytes_);
    bytes_.resize(count);
    require(file_.read_at(geometry_.user_block + address_, bytes_) == std::ssize(bytes_));
  }

  /// A heap, and each object in it, starts with eight bytes and then its size.
  void load(std::uint64_t heap) {
    const std::size_t header = padded(8 + geometry_.length);
    const auto size_in = [&](std::string_view from) {
      return little_endian(from.substr(8, geometry_.length));
    };
    address_ = heap;
    read_bytes(header);
    require(bytes_.starts_with("GCOL\x01") && size_in(bytes_) >= header);
    read_bytes(size_in(bytes_));
    objects_.clear();
    for (std::string_view rest = std::string_view(bytes_).substr(header); rest.size() >= header;) {
      const std::uint64_t index = little_endian(rest.substr(0, 2));
      const std::uint64_t size = size_in(rest);
      // Object 0 is the free space at the end.
      if (index == 0) break;
      rest.remove_prefix(header);
      require(size <= rest.size());
      objects_.resize(std::max<std::size_t>(objects_.size(), index + 1));
      objects_[index] = rest.substr(0, size);
      rest.remove_prefix(std::min(padded(size), rest.size()));
    }
  }

  const Object& owner_;
  Geometry geometry_;
  File file_;
  std::uint64_t file_bytes_;
  std::uint64_t address_ = 0;
  std::string bytes_;
  std::vector<std::string_view> objects_;
};

}  // namespace

std::vector<std::string> read_heap_strings(const Object& owner, Index count, const Read& read) {
  // A reference is the string's length, its heap's address and its index in that heap.
  const Geometry geometry = geometry_of(owner);
  const std::size_t width = 4 + geometry.address + 4;
  std::string references(count * width, '\0');
  read(reference_type(width), references.data());
  HeapReader heaps(owner, geometry);
  std::vector<std::string> texts(count);
  for (Index i = 0; i < count; ++i) {
    const std::string_view reference = std::string_view(references).substr(i * width, width);
    const std::uint64_t length = little_endian(reference.substr(0, 4));
    const std::uint64_t heap = little_endian(reference.substr(4, geometry.address));
    if (heap == 0 && length == 0) continue;
    heaps.require(heap != 0 && length <= kLongestString);
    const std::string_view text = heaps.object(heap, little_endian(reference.substr(width - 4)));
    heaps.require(text.size() == length && text.find('\0') == std::string::npos);
    texts[i] = text;
  }
  return texts;
}

}  // namespace priorgraph::io::hdf5
