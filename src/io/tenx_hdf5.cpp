#include "formats.hpp"
#include "hdf5_frame.hpp"
#include "hdf5_matrix.hpp"
#include "hdf5_numbers.hpp"

namespace priorgraph::io {
namespace {

using hdf5::Object;

/// Before Cell Ranger 3, the names lay beside the matrix.
FeatureTable read_features(const Object& group, Index count) {
  if (group.has("features")) return Frame(group["features"], {"name", "id"}, count).feature_table();
  FeatureTable features;
  for (const char* title : {"gene_names", "genes"}) {
    const Object names = group[title];
    if (names.length() != count) names.fail("does not fit the matrix's shape");
    names.require_stored();
    features.namings.push_back({title, names.texts({0, count})});
  }
  return features;
}

std::shared_ptr<const CellSource> open_group(const Object& group) {
  if (group["shape"].length() != 2) group.fail("is not a matrix");
  // The shape is genes by cells, with the columns compressed.
  const std::vector<Index> shape = hdf5::Numbers(group["shape"]).read_list<Index>({0, 2});
  auto matrix = open_compressed_matrix(group, Major::cell, shape[1], shape[0]);
  const Object barcodes = group["barcodes"];
  barcodes.require_stored();
  return make_source(group.path(), std::move(matrix), read_features(group, shape[0]),
                     {.rows = barcodes.length(),
                      .names = [barcodes](Range cells) { return barcodes.texts(cells); }});
}

}  // namespace

std::vector<std::string> tenx_groups(const Object& root) {
  std::vector<std::string> groups = root.children();
  std::erase_if(groups, [&](const std::string& name) { return !root[name].has("indptr"); });
  return groups;
}

CellFile open_tenx_hdf5(const Object& root, const FileOptions& options) {
  const std::string name =
      root.has("matrix") ? "matrix" : choose_genome(root.path(), tenx_groups(root), options);
  return {.format = "10x-h5",
          .matrices = {{name, [group = root[name]] { return open_group(group); }}}};
}

}  // namespace priorgraph::io
