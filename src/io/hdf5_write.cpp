#include "hdf5_write.hpp"

namespace priorgraph::io::hdf5 {
namespace {

void make_way(hid_t parent, const std::string& name) {
  if (written(H5Lexists(parent, name.c_str(), H5P_DEFAULT)) > 0) {
    written(H5Ldelete(parent, name.c_str(), H5P_DEFAULT));
  }
}

/// Makes a file live in `image`. H5Fget_file_image would spoil the superblock's checksum.
Handle access_to_memory(std::string& image) {
  H5FD_file_image_callbacks_t callbacks{};
  callbacks.udata = &image;
  callbacks.image_realloc = [](void*, std::size_t size, H5FD_file_image_op_t, void* text) -> void* {
    static_cast<std::string*>(text)->resize(size);
    return static_cast<std::string*>(text)->data();
  };
  callbacks.image_free = [](void*, H5FD_file_image_op_t, void*) -> herr_t { return 0; };
  callbacks.udata_copy = [](void* text) { return text; };
  callbacks.udata_free = [](void*) -> herr_t { return 0; };
  Handle access(H5Pcreate(H5P_FILE_ACCESS));
  written(H5Pset_fapl_core(access, std::size_t{1} << 12, false));
  written(H5Pset_file_image_callbacks(access, &callbacks));
  return access;
}

}  // namespace

std::string make_file_image(const std::function<void(hid_t file)>& fill) {
  prepare_library();
  std::string image;
  const Handle access = access_to_memory(image);
  // From this version on, the library's own structures have checksums.
  written(H5Pset_libver_bounds(access, H5F_LIBVER_V18, H5F_LIBVER_V18));
  // The library first tries to open the name on disk, so it must be one that cannot exist.
  Handle file(written(H5Fcreate("/dev/null/in-memory", H5F_ACC_TRUNC,
                                timeless_properties(H5P_FILE_CREATE), access)));
  fill(file);
  written(H5Fclose(file.release()));
  return image;
}

Handle timeless_properties(hid_t property_class) {
  Handle properties(written(H5Pcreate(property_class)));
  written(H5Pset_obj_track_times(properties, false));
  return properties;
}

Handle string_type(std::size_t width) {
  Handle type(written(H5Tcopy(H5T_C_S1)));
  written(H5Tset_size(type, width));
  written(H5Tset_cset(type, H5T_CSET_UTF8));
  return type;
}

Handle create_group(hid_t parent, const std::string& name) {
  make_way(parent, name);
  return Handle(written(H5Gcreate2(parent, name.c_str(), H5P_DEFAULT,
                                   timeless_properties(H5P_GROUP_CREATE), H5P_DEFAULT)));
}

Handle write_dataset(hid_t parent, const std::string& name, hid_t type,
                     const std::vector<Index>& shape, const void* values) {
  make_way(parent, name);
  Handle dataset(written(H5Dcreate2(parent, name.c_str(), type, make_space(shape), H5P_DEFAULT,
                                    timeless_properties(H5P_DATASET_CREATE), H5P_DEFAULT)));
  if (values != nullptr) written(H5Dwrite(dataset, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, values));
  return dataset;
}

void write_attribute(hid_t object, const std::string& name, hid_t type,
                     const std::vector<Index>& shape, const void* values) {
  if (written(H5Aexists(object, name.c_str())) > 0) written(H5Adelete(object, name.c_str()));
  const Handle attribute(
      written(H5Acreate2(object, name.c_str(), type, make_space(shape), H5P_DEFAULT, H5P_DEFAULT)));
  if (values != nullptr) written(H5Awrite(attribute, type, values));
}

}  // namespace priorgraph::io::hdf5
