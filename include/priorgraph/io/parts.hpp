#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <type_traits>
#include <variant>
#include <vector>

#include "priorgraph/compute/matrix.hpp"
#include "priorgraph/parallel/comm.hpp"

namespace priorgraph::io {

/// Files of a later version are refused.
constexpr Index kPartsFormatVersion = 1;

/// The content of a model or checkpoint: values under slash-separated names.
///
/// A value is a number, a string, a std::vector or compute::Dense of float, double, int32_t, Index,
/// uint8_t or std::string, or a compute::SparseRows. It is read back as the type it was put as.
class Parts {
 public:
  struct Array {
    /// No extents for a single value.
    std::vector<Index> shape;
    std::variant<std::vector<float>, std::vector<double>, std::vector<std::int32_t>,
                 std::vector<Index>, std::vector<std::uint8_t>, std::vector<std::string>>
        values;
    bool operator==(const Array&) const = default;
  };

  /// `kind` names the method, such as "graph". `path` is for messages.
  explicit Parts(std::string kind = "", std::string path = "")
      : kind_(std::move(kind)), path_(std::move(path)) {}

  const std::string& kind() const { return kind_; }
  const std::string& path() const { return path_; }
  const std::map<std::string, Array>& arrays() const { return arrays_; }
  /// Whether there is a value of this name, or any below it.
  bool has(const std::string& name) const;

  void put(const std::string& name, Array array) { arrays_[name] = std::move(array); }
  void put(const std::string& name, const std::string& text) {
    put(name, Array{{}, std::vector{text}});
  }
  template <class T>
  requires std::is_arithmetic_v<T>
  void put(const std::string& name, T value) {
    put(name, Array{{}, std::vector{static_cast<Widest<T>>(value)}});
  }
  template <class T>
  void put(const std::string& name, std::vector<T> values) {
    const Index size = values.size();
    put(name, Array{{size}, std::move(values)});
  }
  template <class T>
  void put(const std::string& name, compute::Dense<T> matrix) {
    put(name, Array{{matrix.rows, matrix.columns}, std::move(matrix.values)});
  }
  void put(const std::string& name, compute::SparseRows matrix);

  /// Throws InputError if the part is absent or of another type.
  template <class T>
  T get(const std::string& name) const {
    T value{};
    copy(name, value);
    return value;
  }
  /// As get, for rows that are too large to copy. They are left empty here.
  compute::SparseRows take_rows(const std::string& name);
  /// Throws InputError, calling the file inconsistent in `what`, unless `holds`.
  void require(bool holds, const std::string& what) const;

 private:
  template <class T>
  using Widest = std::conditional_t<std::is_integral_v<T>, Index, double>;

  const Array& find(const std::string& name, std::size_t dimensions) const;
  template <class T>
  const std::vector<T>& values(const std::string& name, std::size_t dimensions) const {
    const auto* found = std::get_if<std::vector<T>>(&find(name, dimensions).values);
    require(found != nullptr, name);
    return *found;
  }

  void copy(const std::string& name, std::string& to) const {
    to = values<std::string>(name, 0)[0];
  }
  template <class T>
  requires std::is_arithmetic_v<T>
  void copy(const std::string& name, T& to) const {
    to = static_cast<T>(values<Widest<T>>(name, 0)[0]);
  }
  template <class T>
  void copy(const std::string& name, std::vector<T>& to) const {
    to = values<T>(name, 1);
  }
  template <class T>
  void copy(const std::string& name, compute::Dense<T>& to) const {
    to.values = values<T>(name, 2);
    to.rows = find(name, 2).shape[0];
    to.columns = find(name, 2).shape[1];
  }
  void copy(const std::string& name, compute::SparseRows& to) const;

  std::string kind_;
  std::string path_;
  std::map<std::string, Array> arrays_;
};

/// Writes an HDF5 file with one dataset a part, a format version and a checksum. The same parts
/// give the same bytes. Rank-local.
void save_parts(const std::string& path, const Parts& parts);

/// Every rank reads the whole file. A foreign, damaged or newer file is an InputError. Collective.
Parts load_parts(const parallel::Comm& comm, const std::string& path);

}  // namespace priorgraph::io
