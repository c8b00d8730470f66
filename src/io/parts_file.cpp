// Parts to and from HDF5. Strings have a fixed width, because the library keeps no checksum for
// variable-length ones and can crash on damage there.
#include <algorithm>
#include <functional>
#include <numeric>

#include <fmt/core.h>
#include <libdeflate.h>

#include "hdf5_write.hpp"
#include "priorgraph/io/output.hpp"
#include "priorgraph/io/parts.hpp"

namespace priorgraph::io {
namespace {

using Texts = std::vector<std::string>;

constexpr const char* kFormat = "priorgraph";
constexpr int kDeepestName = 16;

class Checksum {
 public:
  Index value() const { return crc_; }
  void add(const std::string& text) {
    crc_ = libdeflate_crc32(crc_, text.c_str(), text.size() + 1);
  }
  void add(const Texts& texts) {
    for (const std::string& text : texts) add(text);
  }
  template <class T>
  void add(const std::vector<T>& values) {
    if (!values.empty()) crc_ = libdeflate_crc32(crc_, values.data(), values.size() * sizeof(T));
  }

 private:
  std::uint32_t crc_ = 0;
};

Index checksum_of(const Parts& parts) {
  Checksum checksum;
  checksum.add(parts.kind());
  for (const auto& [name, array] : parts.arrays()) {
    checksum.add(name);
    checksum.add(array.shape);
    std::visit([&](const auto& values) { checksum.add(values); }, array.values);
  }
  return checksum.value();
}

void create_groups_above(hid_t file, const std::string& name) {
  for (auto slash = name.find('/'); slash != std::string::npos; slash = name.find('/', slash + 1)) {
    const std::string group = name.substr(0, slash);
    if (H5Lexists(file, group.c_str(), H5P_DEFAULT) <= 0) hdf5::create_group(file, group);
  }
}

template <class T>
void write_part(hid_t file, const std::string& name, const std::vector<Index>& shape,
                const std::vector<T>& values) {
  hdf5::write_dataset(file, name, hdf5::native_type<T>(), shape, values.data());
}

void write_part(hid_t file, const std::string& name, const std::vector<Index>& shape,
                const Texts& texts) {
  std::size_t width = 1;
  for (const std::string& text : texts) width = std::max(width, text.size() + 1);
  std::string padded(texts.size() * width, '\0');
  for (std::size_t i = 0; i < texts.size(); ++i) texts[i].copy(&padded[i * width], width);
  hdf5::write_dataset(file, name, hdf5::string_type(width), shape, padded.data());
}

void write_parts(hid_t file, const Parts& parts) {
  for (const auto& [name, text] :
       {std::pair<std::string, std::string>{"format", kFormat}, {"kind", parts.kind()}}) {
    hdf5::write_attribute(file, name, hdf5::string_type(text.size() + 1), {}, text.c_str());
  }
  const Index checksum = checksum_of(parts);
  hdf5::write_attribute(file, "format_version", H5T_NATIVE_INT64, {}, &kPartsFormatVersion);
  hdf5::write_attribute(file, "checksum", H5T_NATIVE_INT64, {}, &checksum);
  for (const auto& part : parts.arrays()) {
    create_groups_above(file, part.first);
    std::visit([&](const auto& values) { write_part(file, part.first, part.second.shape, values); },
               part.second.values);
  }
}

template <class T>
bool read_if_of_type(const hdf5::Object& dataset, Index count, Parts::Array& array) {
  const hid_t type = hdf5::native_type<T>();
  if (H5Tequal(dataset.type(), type) <= 0) return false;
  void* values = array.values.emplace<std::vector<T>>(count).data();
  if (count > 0) dataset.check(H5Dread(dataset.id(), type, H5S_ALL, H5S_ALL, H5P_DEFAULT, values));
  return true;
}

Parts::Array read_part(const hdf5::Object& dataset) {
  dataset.require_stored();
  Parts::Array array{.shape = dataset.shape()};
  const Index count =
      std::reduce(array.shape.begin(), array.shape.end(), Index{1}, std::multiplies());
  if (!read_if_of_type<float>(dataset, count, array) &&
      !read_if_of_type<double>(dataset, count, array) &&
      !read_if_of_type<std::int32_t>(dataset, count, array) &&
      !read_if_of_type<Index>(dataset, count, array) &&
      !read_if_of_type<std::uint8_t>(dataset, count, array)) {
    array.values = dataset.texts({0, count});
  }
  return array;
}

void read_group(const hdf5::Object& group, int depth, Parts& parts) {
  if (depth > kDeepestName) group.fail("is nested too deeply");
  for (const std::string& name : group.children()) {
    const hdf5::Object child = group[name];
    if (child.is_group()) {
      read_group(child, depth + 1, parts);
    } else {
      parts.put(child.name(), read_part(child));
    }
  }
}

Parts read_parts(const std::string& path) {
  const auto root = hdf5::Object::open_file(path, false);
  if (root.attribute_text("format") != kFormat)
    root.fail("is not a priorgraph model or checkpoint");
  const std::vector<Index> version = root.attribute_integers("format_version");
  if (version.size() != 1 || version[0] < 1) root.fail("has a damaged format version");
  if (version[0] > kPartsFormatVersion) {
    root.fail(
        fmt::format("has format version {}, newer than the version {} that this priorgraph reads; "
                    "update priorgraph",
                    version[0], kPartsFormatVersion));
  }
  Parts parts(root.attribute_text("kind"), path);
  read_group(root, 0, parts);
  if (root.attribute_integers("checksum") != std::vector{checksum_of(parts)}) {
    root.fail("is damaged or was edited: its checksum does not match");
  }
  return parts;
}

}  // namespace

void save_parts(const std::string& path, const Parts& parts) {
  write_file(path, hdf5::make_file_image([&](hid_t file) { write_parts(file, parts); }));
}

Parts load_parts(const parallel::Comm& comm, const std::string& path) {
  Parts parts;
  comm.agree([&] { parts = read_parts(path); });
  return parts;
}

}  // namespace priorgraph::io
