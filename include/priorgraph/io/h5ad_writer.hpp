#pragma once

#include <functional>
#include <string>
#include <variant>
#include <vector>

#include "priorgraph/io/cell_file.hpp"

namespace priorgraph::io {

struct Categories {
  /// Distinct, and the same on all ranks.
  std::vector<std::string> levels;
  /// -1 where the value is missing.
  std::vector<std::int32_t> codes;
};

struct CellColumn {
  std::string title;
  std::variant<Categories, std::vector<double>> values;
};

struct Embedding {
  /// Such as "X_priorgraph".
  std::string title;
  compute::Matrix values;
};

/// Values for this rank's cells; the ranks' cells follow each other in rank order. They become
/// AnnData's obs and obsm, and pass through the root, one column or embedding at a time.
struct CellData {
  std::vector<CellColumn> columns;
  std::vector<Embedding> embeddings;
};

/// A matrix that is made block by block while it is written.
struct StreamedMatrix {
  /// Makes any run of the file's cells. The ranks take the blocks in turn, so these are not only
  /// this rank's cells. Rank-local, called on the main thread.
  std::function<compute::SparseRows(Range cells)> make;
  Index block_cells = 2048;
  /// "X", or "layers/NAME".
  std::string name = "X";
  bool gzip = false;
};

/// Writes an h5ad file with CSR matrices, through parallel HDF5. `cell_names` are this rank's, as
/// in CellData. What is written does not depend on the number of ranks. Collective.
void write_h5ad(const parallel::Comm& comm, const std::string& path,
                const std::vector<StreamedMatrix>& matrices, const FeatureTable& features,
                const std::vector<std::string>& cell_names, const CellData& data);

/// Writes the expression file `original`, of any format, as h5ad with `data` added, replacing any
/// of the same titles. All else in an h5ad original is kept byte for byte. Collective.
void write_annotated_copy(const parallel::Comm& comm, const std::string& original,
                          const FileOptions& options, const std::string& path,
                          const CellData& data);

}  // namespace priorgraph::io
