#pragma once

#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <hdf5.h>

#include "priorgraph/parallel/range.hpp"

namespace priorgraph::io::hdf5 {

/// The filter number that h5py uses for LZF.
constexpr H5Z_filter_t kLzfFilter = 32000;

/// Owns one HDF5 identifier of any kind.
class Handle {
 public:
  explicit Handle(hid_t id = H5I_INVALID_HID) : id_(id) {}
  Handle(Handle&& other) noexcept : id_(std::exchange(other.id_, H5I_INVALID_HID)) {}
  Handle& operator=(Handle&& other) noexcept {
    std::swap(id_, other.id_);
    return *this;
  }
  ~Handle() {
    if (id_ >= 0) H5Idec_ref(id_);
  }

  operator hid_t() const { return id_; }
  /// Gives up the identifier, to a caller who will close it and check the result.
  hid_t release() { return std::exchange(id_, H5I_INVALID_HID); }

 private:
  hid_t id_;
};

/// Silences the library's own messages and registers LZF, once.
void prepare_library();
/// File access without locks, which many cluster file systems lack. Inputs are only read, and
/// outputs are private until they are whole.
Handle unlocked_access();
/// The innermost cause of the last failed call.
std::string last_error();
/// Whether `path` starts like an HDF5 file.
bool has_signature(const std::string& path);

template <class T>
hid_t native_type() {
  if constexpr (std::is_same_v<T, float>) return H5T_NATIVE_FLOAT;
  if constexpr (std::is_same_v<T, double>) return H5T_NATIVE_DOUBLE;
  if constexpr (std::is_same_v<T, std::uint8_t>) return H5T_NATIVE_UINT8;
  if constexpr (std::is_same_v<T, std::int32_t>) return H5T_NATIVE_INT32;
  if constexpr (std::is_same_v<T, std::int64_t>) return H5T_NATIVE_INT64;
}

std::string member_name(hid_t compound_type, int member);

/// A dataspace; with no extents, that of a single value.
Handle make_space(const std::vector<Index>& shape);
/// Selects a box of a dataset, with one range for each dimension.
Handle select_box(hid_t dataset, const std::vector<Range>& box);

/// A group or dataset of a file that is being read, which stays open while any Object of it lives.
/// Cheap to copy. Every failure is an InputError that names the file and the object.
class Object {
 public:
  /// The root group. With `through_mpi`, reads go through MPI-IO. They are independent, so the file
  /// is opened for this rank alone, and no rank waits for another to close it.
  static Object open_file(const std::string& path, bool through_mpi);

  hid_t id() const { return *handle_; }
  hid_t file_id() const { return file_->handle; }
  const std::string& path() const { return file_->path; }
  /// Such as "raw/X/data".
  const std::string& name() const { return name_; }
  Object root() const;

  bool is_group() const { return H5Iget_type(id()) == H5I_GROUP; }
  bool has(const std::string& child) const;
  Object operator[](const std::string& child) const;
  /// Sorted by name.
  std::vector<std::string> children() const;

  bool has_attribute(const std::string& attribute) const;
  /// Of any type, as text; nothing if the attribute is absent.
  std::vector<std::string> attribute_texts(const std::string& attribute) const;
  /// The first of them, or "".
  std::string attribute_text(const std::string& attribute) const;
  std::vector<Index> attribute_integers(const std::string& attribute) const;
  /// The object that an attribute refers to.
  Object attribute_target(const std::string& attribute) const;

  /// These are for datasets.
  std::vector<Index> shape() const;
  /// The extent of a dataset that must have one dimension.
  Index length() const;
  Handle type() const { return Handle(check(H5Dget_type(id()))); }
  /// Refuses a dataset that declares far more values than its stored bytes could hold.
  void require_stored() const;
  /// Rows of a one-dimensional dataset, or of one `member` of its compound type, as text.
  /// NaN becomes "".
  std::vector<std::string> texts(Range rows, const std::string& member = "") const;

  [[noreturn]] void fail(const std::string& cause) const;
  /// Passes on the result of a library call, unless it is an error.
  template <class T>
  T check(T status) const {
    if (status < 0) fail("is damaged or unreadable (" + last_error() + ")");
    return status;
  }

 private:
  struct OpenFile {
    std::string path;
    Handle handle;
  };
  Object(std::shared_ptr<const OpenFile> file, hid_t id, std::string name);
  Handle open_attribute(const std::string& attribute, Index& count) const;

  // Declared first, as a file must be closed after its objects.
  std::shared_ptr<const OpenFile> file_;
  std::shared_ptr<const Handle> handle_;
  std::string name_;
};

}  // namespace priorgraph::io::hdf5
