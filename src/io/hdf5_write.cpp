#include "hdf5_write.hpp"

namespace priorgraph::io::hdf5 {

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
  return Handle(written(H5Gcreate2(parent, name.c_str(), H5P_DEFAULT,
                                   timeless_properties(H5P_GROUP_CREATE), H5P_DEFAULT)));
}

Handle create_dataset(hid_t parent, const std::string& name, hid_t type,
                      const std::vector<Index>& shape, hid_t properties) {
  const Handle plain = timeless_properties(H5P_DATASET_CREATE);
  return Handle(written(H5Dcreate2(parent, name.c_str(), type, make_space(shape), H5P_DEFAULT,
                                   properties < 0 ? hid_t{plain} : properties, H5P_DEFAULT)));
}

void write_attribute(hid_t object, const std::string& name, hid_t type,
                     const std::vector<Index>& shape, const void* values) {
  if (written(H5Aexists(object, name.c_str())) > 0) written(H5Adelete(object, name.c_str()));
  const Handle attribute(
      written(H5Acreate2(object, name.c_str(), type, make_space(shape), H5P_DEFAULT, H5P_DEFAULT)));
  if (values != nullptr) written(H5Awrite(attribute, type, values));
}

}  // namespace priorgraph::io::hdf5
