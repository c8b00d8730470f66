#include "anndata_elements.hpp"

#include "file.hpp"

namespace priorgraph::io::anndata {
namespace {

using hdf5::Handle;
using hdf5::written;
using Texts = std::vector<std::string>;

std::vector<const char*> pointers_to(const Texts& texts) {
  std::vector<const char*> pointers;
  pointers.reserve(texts.size());
  for (const std::string& text : texts) pointers.push_back(text.c_str());
  return pointers;
}

void set_text(hid_t element, const std::string& attribute, const std::string& text) {
  const char* pointer = text.c_str();
  hdf5::write_attribute(element, attribute, hdf5::string_type(H5T_VARIABLE), {}, &pointer);
}

/// As h5py stores a bool.
void set_false(hid_t element, const std::string& attribute) {
  const Handle type(written(H5Tenum_create(H5T_NATIVE_INT8)));
  const std::int8_t no = 0;
  const std::int8_t yes = 1;
  written(H5Tenum_insert(type, "FALSE", &no));
  written(H5Tenum_insert(type, "TRUE", &yes));
  hdf5::write_attribute(element, attribute, type, {}, &no);
}

}  // namespace

Handle open_for_update(const std::string& path, Index bytes) {
  reserve_space(path, bytes + kMetadataBytes);
  return Handle(written(H5Fopen(path.c_str(), H5F_ACC_RDWR, hdf5::unlocked_access())));
}

Index stored_bytes(const Texts& texts) {
  // A reference, a heap header and padding for each, and heaps that grow by doubling.
  Index bytes = 0;
  for (const std::string& text : texts) bytes += 2 * (std::ssize(text) + 40);
  return bytes;
}

void set_encoding(hid_t element, const std::string& type, const std::string& version) {
  set_text(element, "encoding-type", type);
  set_text(element, "encoding-version", version);
}

Handle open_dict(hid_t parent, const std::string& name) {
  if (written(H5Lexists(parent, name.c_str(), H5P_DEFAULT)) > 0) {
    return Handle(written(H5Gopen2(parent, name.c_str(), H5P_DEFAULT)));
  }
  Handle dict = hdf5::create_group(parent, name);
  set_encoding(dict, "dict", "0.1.0");
  return dict;
}

Handle write_frame(hid_t parent, const std::string& name, const Texts& index) {
  Handle frame = hdf5::create_group(parent, name);
  set_encoding(frame, "dataframe", "0.2.0");
  set_text(frame, "_index", "_index");
  set_column_order(frame, {});
  write_strings(frame, "_index", index);
  return frame;
}

void set_column_order(hid_t frame, const Texts& titles) {
  hdf5::write_attribute(frame, "column-order", hdf5::string_type(H5T_VARIABLE),
                        {std::ssize(titles)}, pointers_to(titles).data());
}

void write_strings(hid_t parent, const std::string& name, const Texts& texts) {
  const Handle list = hdf5::write_dataset(parent, name, hdf5::string_type(H5T_VARIABLE),
                                          {std::ssize(texts)}, pointers_to(texts).data());
  set_encoding(list, "string-array", "0.2.0");
}

void write_array(hid_t parent, const std::string& name, hid_t type, const std::vector<Index>& shape,
                 const void* values) {
  set_encoding(hdf5::write_dataset(parent, name, type, shape, values), "array", "0.2.0");
}

void write_column(hid_t frame, const CellColumn& column) {
  if (const auto* numbers = std::get_if<std::vector<double>>(&column.values)) {
    return write_array(frame, column.title, H5T_NATIVE_DOUBLE, {std::ssize(*numbers)},
                       numbers->data());
  }
  const auto& [levels, codes] = std::get<Categories>(column.values);
  const Handle group = hdf5::create_group(frame, column.title);
  set_encoding(group, "categorical", "0.2.0");
  set_false(group, "ordered");
  write_strings(group, "categories", levels);
  write_array(group, "codes", H5T_NATIVE_INT32, {std::ssize(codes)}, codes.data());
}

}  // namespace priorgraph::io::anndata
