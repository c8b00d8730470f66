#include "formats.hpp"
#include "hdf5_frame.hpp"
#include "hdf5_matrix.hpp"
#include "priorgraph/io/text.hpp"

namespace priorgraph::io {
namespace {

using hdf5::Object;

std::unique_ptr<MatrixReader> open_matrix(const Object& matrix) {
  if (!matrix.is_group()) return open_dense_matrix(matrix, Major::cell);
  const bool before_0_7 = matrix.has_attribute("h5sparse_format");
  const std::string encoding = before_0_7 ? matrix.attribute_text("h5sparse_format") + "_matrix"
                                          : matrix.attribute_text("encoding-type");
  if (encoding != "csr_matrix" && encoding != "csc_matrix") {
    matrix.fail("has the unknown encoding " + in_quotes(encoding));
  }
  const std::vector<Index> shape =
      matrix.attribute_integers(before_0_7 ? "h5sparse_shape" : "shape");
  if (shape.size() != 2) matrix.fail("is not a matrix");
  return open_compressed_matrix(matrix, encoding == "csr_matrix" ? Major::cell : Major::feature,
                                shape[0], shape[1]);
}

Frame open_frame(const Object& table) {
  Frame frame(table, {"_index"});
  if (frame.index_title().empty()) table.fail("has no index");
  return frame;
}

}  // namespace

CellFile open_h5ad(const Object& root) {
  CellFile file{.format = "h5ad"};
  const auto add = [&](const std::string& name, const std::string& matrix,
                       const std::string& genes) {
    if (!root.has(matrix) || root[matrix].attribute_text("encoding-type") == "null") return;
    file.matrices.push_back({name, [=] {
                               auto reader = open_matrix(root[matrix]);
                               return make_source(root.path(), std::move(reader),
                                                  open_frame(root[genes]).feature_table(),
                                                  open_frame(root["obs"]).cell_table());
                             }});
  };
  add("X", "X", "var");
  add("raw/X", "raw/X", "raw/var");
  add("raw/X", "raw.X", "raw.var");
  if (root.has("layers")) {
    for (const std::string& layer : root["layers"].children()) {
      if (is_utf8(layer)) add("layers/" + layer, "layers/" + layer, "var");
    }
  }
  if (file.matrices.empty())
    root.fail("holds no expression matrix: X, raw and layers are all absent");
  return file;
}

}  // namespace priorgraph::io
