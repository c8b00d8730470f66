#include "priorgraph/io/cell_file.hpp"

#include <filesystem>

#include "formats.hpp"
#include "line_reader.hpp"
#include "priorgraph/io/text.hpp"
#include "priorgraph/parallel/error.hpp"

namespace priorgraph::io {
namespace {

CellFile open_hdf5(const hdf5::Object& root, const FileOptions& options) {
  if (root.has("obs") && root.has("var")) return open_h5ad(root);
  if (root.has("matrix") && !root["matrix"].is_group()) return open_loom(root);
  if (!tenx_groups(root).empty()) return open_tenx_hdf5(root, options);
  root.fail("is an HDF5 file, but not h5ad, loom or a 10x matrix; it holds " +
            some_of(root.children(), 8));
}

bool starts_as_matrix_market(const std::string& path) {
  std::string start;
  LineReader(path).next(start, 256);
  return upper_case(trimmed(start).substr(0, 14)) == "%%MATRIXMARKET";
}

CellFile open_any(const std::string& path, const FileOptions& options, bool alone) {
  namespace fs = std::filesystem;
  std::error_code error;
  const fs::file_status status = fs::status(path, error);
  if (error) throw InputError(path, "cannot be read: " + error.message());
  refuse_foreign_format(path);
  if (fs::is_directory(status)) return open_matrix_market(path, options);
  if (!fs::is_regular_file(status))
    throw InputError(path, "is not a regular file, and a matrix is read more than once");
  if (fs::file_size(path) == 0) throw InputError(path, "is empty");
  const fs::path extension = fs::path(path).extension();
  if (extension == ".h5ad" || extension == ".h5" || extension == ".loom" ||
      hdf5::has_signature(path)) {
    return open_hdf5(hdf5::Object::open_file(path, !alone), options);
  }
  if (extension == ".mtx" || starts_as_matrix_market(path))
    return open_matrix_market(path, options);
  return open_text_matrix(path, options, alone);
}

}  // namespace

std::string choose_genome(const std::string& path, const std::vector<std::string>& genomes,
                          const FileOptions& options) {
  for (const std::string& genome : genomes) {
    if (upper_case(genome) == upper_case(options.genome)) return genome;
  }
  if (!options.genome.empty()) {
    throw InputError(path,
                     "has no genome " + in_quotes(options.genome) + ", only " + some_of(genomes));
  }
  if (genomes.size() == 1) return genomes[0];
  throw InputError(path, "holds the genomes " + some_of(genomes) + "; choose one with --genome");
}

CellFile open_cell_file(const parallel::Comm& comm, const std::string& path,
                        const FileOptions& options) {
  CellFile file;
  comm.agree([&] { file = open_any(path, options, comm.size() == 1); });
  return file;
}

}  // namespace priorgraph::io
