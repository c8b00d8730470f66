#include "hdf5.hpp"

#include <array>
#include <cerrno>
#include <cstdlib>

#include <fmt/core.h>
#include <lzf.h>

#include "file.hpp"
#include "priorgraph/io/text.hpp"
#include "priorgraph/parallel/error.hpp"

namespace priorgraph::io::hdf5 {
namespace {

std::size_t decode_lzf(unsigned flags, std::size_t, const unsigned*, std::size_t size,
                       std::size_t* capacity, void** buffer) {
  if ((flags & H5Z_FLAG_REVERSE) == 0) return 0;
  // The size that h5py records is wrong for strings, so the room grows until the data fits.
  for (std::size_t room = 4 * size + 64; room < (std::size_t{1} << 32); room *= 2) {
    void* decoded = H5allocate_memory(room, false);
    if (decoded == nullptr) break;
    errno = 0;
    const std::size_t length = lzf_decompress(*buffer, size, decoded, room);
    const bool too_small = errno == E2BIG;
    if (length > 0) {
      std::swap(*buffer, decoded);
      *capacity = room;
    }
    H5free_memory(decoded);
    if (length > 0 || !too_small) return length;
  }
  return 0;
}

}  // namespace

void prepare_library() {
  [[maybe_unused]] static const bool prepared = [] {
    H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
    const H5Z_class2_t lzf{H5Z_CLASS_T_VERS, kLzfFilter, 1, 1, "lzf", nullptr, nullptr, decode_lzf};
    return H5Zregister(&lzf) >= 0;
  }();
}

Handle unlocked_access() {
  prepare_library();
  Handle access(H5Pcreate(H5P_FILE_ACCESS));
  H5Pset_file_locking(access, false, true);
  return access;
}

std::string last_error() {
  std::string cause;
  const auto keep_first = [](unsigned, const H5E_error2_t* error, void* text) -> herr_t {
    auto& kept = *static_cast<std::string*>(text);
    // A failed search for plugins hides the filter that was wanted.
    const bool from_plugin_search = std::string_view(error->func_name).starts_with("H5PL");
    if (kept.empty() && error->desc != nullptr && !from_plugin_search) kept = error->desc;
    return 0;
  };
  H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, keep_first, &cause);
  return is_utf8(cause) ? cause.substr(0, cause.find('\n')) : "HDF5 error";
}

bool has_signature(const std::string& path) {
  const File file = File::for_reading(path);
  std::array<char, 8> start{};
  // A user block of a power of two bytes may come first.
  for (Index offset = 0; file.read_at(offset, start) == 8;
       offset = std::max<Index>(512, 2 * offset)) {
    if (std::string_view(start.data(), start.size()) == "\x89HDF\r\n\x1a\n") return true;
  }
  return false;
}

std::string member_name(hid_t compound_type, int member) {
  const std::unique_ptr<char, herr_t (*)(void*)> name(H5Tget_member_name(compound_type, member),
                                                      H5free_memory);
  return name ? name.get() : "";
}

Handle make_space(const std::vector<Index>& shape) {
  const std::vector<hsize_t> extents(shape.begin(), shape.end());
  return Handle(H5Screate_simple(static_cast<int>(extents.size()), extents.data(), nullptr));
}

Handle select_box(hid_t dataset, const std::vector<Range>& box) {
  std::vector<hsize_t> start;
  std::vector<hsize_t> count;
  for (const Range& side : box) {
    start.push_back(side.begin);
    count.push_back(side.size());
  }
  Handle space(H5Dget_space(dataset));
  const bool selected =
      H5Sselect_hyperslab(space, H5S_SELECT_SET, start.data(), nullptr, count.data(), nullptr) >= 0;
  return selected ? std::move(space) : Handle();
}

Object::Object(std::shared_ptr<const OpenFile> file, hid_t id, std::string name)
    : file_(std::move(file)), name_(std::move(name)) {
  handle_ = std::make_shared<Handle>(check(id));
}

Object Object::open_file(const std::string& path, bool through_mpi) {
  if (!has_signature(path)) throw InputError(path, "is not an HDF5 file");
  const Handle access = unlocked_access();
  if (through_mpi) H5Pset_fapl_mpio(access, MPI_COMM_SELF, MPI_INFO_NULL);
  Handle handle(H5Fopen(path.c_str(), H5F_ACC_RDONLY, access));
  if (handle < 0) throw InputError(path, "is truncated or damaged (" + last_error() + ")");
  const auto file = std::make_shared<const OpenFile>(OpenFile{path, std::move(handle)});
  return {file, H5Oopen(file->handle, "/", H5P_DEFAULT), ""};
}

Object Object::root() const { return {file_, H5Oopen(file_->handle, "/", H5P_DEFAULT), ""}; }

void Object::fail(const std::string& cause) const {
  throw InputError(path(), name_.empty() ? cause : in_quotes(name_) + " " + cause);
}

bool Object::has(const std::string& child) const {
  if (!is_group() || child.empty()) return false;
  // The library takes a missing group on the way for an error.
  const std::size_t slash = child.find('/');
  if (slash == std::string::npos) return check(H5Lexists(id(), child.c_str(), H5P_DEFAULT)) > 0;
  const std::string first = child.substr(0, slash);
  return has(first) && (*this)[first].has(child.substr(slash + 1));
}

Object Object::operator[](const std::string& child) const {
  const std::string full_name = name_.empty() ? child : name_ + "/" + child;
  if (!has(child)) throw InputError(path(), in_quotes(full_name) + " is missing");
  return {file_, H5Oopen(id(), child.c_str(), H5P_DEFAULT), full_name};
}

std::vector<std::string> Object::children() const {
  std::vector<std::string> names;
  const auto add = [](hid_t, const char* name, const H5L_info_t*, void* list) -> herr_t {
    static_cast<std::vector<std::string>*>(list)->emplace_back(name);
    return 0;
  };
  if (is_group()) check(H5Literate(id(), H5_INDEX_NAME, H5_ITER_INC, nullptr, add, &names));
  return names;
}

bool Object::has_attribute(const std::string& attribute) const {
  return check(H5Aexists(id(), attribute.c_str())) > 0;
}

Handle Object::open_attribute(const std::string& attribute, Index& count) const {
  constexpr Index kMostValues = Index{1} << 20;
  if (!has_attribute(attribute)) fail("lacks the attribute " + in_quotes(attribute));
  Handle handle(check(H5Aopen(id(), attribute.c_str(), H5P_DEFAULT)));
  count = check(H5Sget_simple_extent_npoints(Handle(H5Aget_space(handle))));
  if (count > kMostValues) fail("has an absurdly long attribute " + in_quotes(attribute));
  return handle;
}

std::vector<Index> Object::attribute_integers(const std::string& attribute) const {
  Index count = 0;
  const Handle handle = open_attribute(attribute, count);
  std::vector<Index> values(count);
  if (count > 0) check(H5Aread(handle, H5T_NATIVE_INT64, values.data()));
  return values;
}

Object Object::attribute_target(const std::string& attribute) const {
  Index count = 0;
  const Handle handle = open_attribute(attribute, count);
  if (count != 1) fail("has a malformed attribute " + in_quotes(attribute));
  hobj_ref_t reference{};
  check(H5Aread(handle, H5T_STD_REF_OBJ, &reference));
  return {file_, H5Rdereference2(id(), H5P_DEFAULT, H5R_OBJECT, &reference),
          name_ + "/" + attribute};
}

std::vector<Index> Object::shape() const {
  if (H5Iget_type(id()) != H5I_DATASET) fail("is not a dataset");
  std::array<hsize_t, H5S_MAX_RANK> extents{};
  const Handle space(check(H5Dget_space(id())));
  const int dimensions = check(H5Sget_simple_extent_dims(space, extents.data(), nullptr));
  std::vector<Index> shape(extents.begin(), extents.begin() + dimensions);
  for (const Index extent : shape) {
    if (extent < 0 || extent > (Index{1} << 48)) fail("declares an absurd size");
  }
  return shape;
}

Index Object::length() const {
  const std::vector<Index> extents = shape();
  if (extents.size() != 1) fail("is not a list");
  return extents[0];
}

void Object::require_stored() const {
  // Deflate shrinks nothing more than about 1,030 times.
  constexpr double kGreatestCompression = 2000;
  constexpr double kHarmlessBytes = 1 << 20;
  double values = 1;
  for (const Index extent : shape()) values *= static_cast<double>(extent);
  const double bytes = values * static_cast<double>(H5Tget_size(type()));
  if (bytes <= kHarmlessBytes) return;
  hsize_t file_bytes = 0;
  check(H5Fget_filesize(file_->handle, &file_bytes));
  const hsize_t stored = std::min(H5Dget_storage_size(id()), file_bytes);
  if (bytes > kGreatestCompression * static_cast<double>(stored)) {
    fail(fmt::format("declares {:.0f} values, but only {} bytes are stored", values, stored));
  }
}

}  // namespace priorgraph::io::hdf5
