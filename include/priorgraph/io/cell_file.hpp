#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "priorgraph/io/cell_source.hpp"
#include "priorgraph/parallel/comm.hpp"

namespace priorgraph::io {

/// Larger inputs are refused before anything is allocated for them.
constexpr Index kMaxCells = 2'000'000'000;
constexpr Index kMaxFeatures = 4'000'000;

/// What the rows of a CSV or TSV matrix are.
enum class Orientation { automatic, cells_in_rows, genes_in_rows };

struct FileOptions {
  /// Picks one genome where a file holds several.
  std::string genome;
  Orientation orientation = Orientation::automatic;
};

/// One of a file's matrices. Opening is rank-local.
struct StoredMatrix {
  /// Such as "X", "raw/X" or "layers/counts".
  std::string name;
  std::function<std::shared_ptr<const CellSource>()> open;
};

struct CellFile {
  /// "h5ad", "10x-h5", "10x-mtx", "loom" or "csv".
  std::string format;
  /// The main matrix first; never empty.
  std::vector<StoredMatrix> matrices;
  /// What had to be decided while opening, for the log.
  std::vector<std::string> notes;
};

/// The one of `genomes` that the options ask for, or the only one. Else throws InputError.
std::string choose_genome(const std::string& path, const std::vector<std::string>& genomes,
                          const FileOptions& options);

/// Opens an expression file of any supported format, which is told from its content. Collective.
/// The result and its sources may be dropped by each rank on its own.
CellFile open_cell_file(const parallel::Comm& comm, const std::string& path,
                        const FileOptions& options = {});

}  // namespace priorgraph::io
