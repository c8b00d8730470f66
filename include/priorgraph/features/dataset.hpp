#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "priorgraph/features/scale.hpp"
#include "priorgraph/io/cell_file.hpp"
#include "priorgraph/parallel/log.hpp"

namespace priorgraph::features {

/// Each of these overrides something that is otherwise detected.
struct DatasetOptions {
  io::FileOptions file;
  /// "X", "raw" or a layer.
  std::string matrix;
  std::optional<Scale> scale;
  /// The column of the gene table that names the genes.
  std::string gene_column;
  /// For callers that read `source` themselves and can use z-scores.
  bool accept_scaled = false;
};

/// Ways of naming one list of genes, all upper-case and without Ensembl versions. Symbols come
/// first where they are known.
using GeneNames = std::vector<io::NameColumn>;

/// The matrix of a file that a run uses, and what was detected about it. The same on all ranks,
/// and at any number of them.
struct Dataset {
  std::string path;
  std::string format;
  std::string matrix;
  std::shared_ptr<const io::CellSource> source;
  DetectedScale values;
  /// One name per column of `source`, and "" for the features that are not genes.
  GeneNames genes;
  /// Antibodies, peaks, spike-ins, genes of another genome.
  Index dropped_features = 0;
  /// The mean in a sample of cells.
  double entries_per_cell = 0;

  Index cell_count() const { return source->cell_count(); }
  /// Before repeated names are merged.
  Index gene_count() const { return std::ssize(genes.front().names) - dropped_features; }
};

/// Collective.
Dataset open_dataset(const parallel::Comm& comm, const std::string& path,
                     const DatasetOptions& options, parallel::Log& log);

/// As open_dataset, for a file that is already open.
Dataset choose_dataset(const parallel::Comm& comm, const std::string& path,
                       const io::CellFile& file, const DatasetOptions& options, parallel::Log& log);

/// Checks stored rows that start at `first_cell`. A gene's value that does not fit the scale, such
/// as NaN or a negative count, is an InputError that names cell and gene. Rank-local.
void check_values(const Dataset& dataset, Index first_cell, compute::SparseRows& rows);
/// Cells as stored, and checked.
compute::SparseRows read_checked(const Dataset& dataset, Range cells);
/// How many cells to read at once, for blocks of about `block_entries` values.
Index cells_per_block(double entries_per_cell, Index block_entries);

Index total_cells(std::span<const Dataset> datasets);

/// Several data sets count as one list of cells, of which each rank owns an even share. These are
/// this rank's cells in each of them.
std::vector<Range> own_cells(const parallel::Comm& comm, std::span<const Dataset> datasets);

/// The names of this rank's cells. Collective.
std::vector<std::string> cell_names(const parallel::Comm& comm, std::span<const Dataset> datasets);

}  // namespace priorgraph::features
