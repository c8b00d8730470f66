#include "priorgraph/io/cell_file.hpp"

#include "formats.hpp"

namespace priorgraph::io {

CellFile open_cell_file(const parallel::Comm& comm, const std::string& path, const FileOptions&) {
  CellFile file;
  comm.agree([&] { file = open_h5ad(hdf5::Object::open_file(path, comm.size() > 1)); });
  return file;
}

}  // namespace priorgraph::io
