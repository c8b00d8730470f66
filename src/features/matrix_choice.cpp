// choose_dataset: which of a file's matrices a run uses.
#include <algorithm>
#include <array>
#include <cmath>
#include <tuple>

#include <fmt/core.h>

#include "gene_names.hpp"
#include "priorgraph/compute/rows.hpp"
#include "priorgraph/features/dataset.hpp"
#include "priorgraph/io/text.hpp"
#include "priorgraph/parallel/error.hpp"

namespace priorgraph::features {
namespace {

using compute::SparseRows;
using parallel::Comm;

constexpr Index kSampleRuns = 8;
constexpr Index kSampleRunCells = 16;

/// Runs of cells spread over the file. Each rank reads those in its share, and all get them all.
SparseRows sample_cells(const Comm& comm, const Dataset& dataset) {
  const Range share = comm.share(dataset.cell_count());
  SparseRows mine{.columns = std::ssize(dataset.genes[0].names)};
  comm.agree([&] {
    dataset.source->expect(share);
    for (Index run = 0; run < kSampleRuns; ++run) {
      const Range part = even_share(dataset.cell_count(), run, kSampleRuns);
      const Range cells = overlap(share, overlap(part, {part.begin, part.begin + kSampleRunCells}));
      if (cells.size() > 0) mine.append_rows(dataset.source->read(cells), {0, cells.size()});
    }
  });
  return compute::gather_rows(comm, mine);
}

/// Scaling leaves NaN for constant genes. Elsewhere, NaN is refused when its cell is read.
SparseRows finite_genes(const SparseRows& sample, const std::vector<std::string>& names) {
  SparseRows kept{.columns = sample.columns};
  for (Index row = 0; row < sample.rows(); ++row) {
    for (Index at = sample.offsets[row]; at < sample.offsets[row + 1]; ++at) {
      const float value = sample.values[at];
      if (std::isfinite(value) && !names[sample.indices[at]].empty())
        kept.push(sample.indices[at], value);
    }
    kept.end_row();
  }
  return kept;
}

Dataset examine(const Comm& comm, const std::string& path, const io::CellFile& file,
                const io::StoredMatrix& matrix, const DatasetOptions& options) {
  Dataset dataset{.path = path, .format = file.format, .matrix = matrix.name};
  comm.agree([&] { dataset.source = matrix.open(); });
  dataset.genes = name_genes(path, dataset.source->features(), options);
  const std::vector<std::string>& names = dataset.genes[0].names;
  dataset.dropped_features = std::ranges::count(names, "");
  if (dataset.gene_count() == 0) throw InputError(path, "none of its features is a gene");

  const SparseRows sample = sample_cells(comm, dataset);
  dataset.entries_per_cell = 1.0 * sample.entries() / sample.rows();
  dataset.values = options.scale ? DetectedScale{*options.scale, false, "as --scale says"}
                                 : detect_scale(finite_genes(sample, names));
  return dataset;
}

const io::StoredMatrix& find_matrix(const std::string& path, const io::CellFile& file,
                                    const std::string& name) {
  std::vector<std::string> names;
  for (const io::StoredMatrix& matrix : file.matrices) {
    for (const std::string& spelling : {name, name + "/X", "layers/" + name}) {
      if (matrix.name == spelling) return matrix;
    }
    names.push_back(matrix.name);
  }
  throw InputError(path,
                   "has no matrix " + io::in_quotes(name) + ", only " + io::some_of(names, 12));
}

/// Other layers, such as "unspliced" or "velocity", may look like expression without being it.
bool is_named_as_expression(const std::string& matrix) {
  constexpr std::array kNames{"rawx",
                              "layersraw",
                              "layerscount",
                              "layerscounts",
                              "layersrawcount",
                              "layersrawcounts",
                              "layerscountsraw",
                              "layerscountsrna",
                              "layersumi",
                              "layersumis",
                              "layersumicounts",
                              "layerslogcounts",
                              "layersdata",
                              "layerslognorm",
                              "layerslog1p",
                              "layerslog1pnorm",
                              "layerslognormalized",
                              "layersnormalized",
                              "layersnormcounts",
                              "layerstpm",
                              "layerscpm"};
  return std::ranges::find(kNames, io::title_key(matrix)) != kNames.end();
}

/// More genes come first, as a cut matrix loses more than a rounded or normalised one.
auto merit(const Dataset& dataset) {
  return std::tuple(dataset.values.scale != Scale::scaled, dataset.gene_count(),
                    dataset.values.scale == Scale::counts, !dataset.values.base_assumed);
}

std::string describe(const DetectedScale& values) {
  constexpr std::array kDescriptions{"counts",      "TPM-like values", "natural logs",
                                     "base-2 logs", "base-10 logs",    "scaled or negative values"};
  return fmt::format("{} ({}{})", kDescriptions[static_cast<std::size_t>(values.scale)],
                     values.base_assumed ? "base assumed, --scale overrides it: " : "",
                     values.evidence);
}

Dataset find_best(const Comm& comm, const std::string& path, const io::CellFile& file,
                  const DatasetOptions& options, parallel::Log& log) {
  const Dataset main = examine(comm, path, file, file.matrices[0], options);
  Dataset best = main;
  for (const io::StoredMatrix& matrix : std::span(file.matrices).subspan(1)) {
    // A layer has the main matrix's genes, so it cannot improve on counts.
    const bool could_win = matrix.name == "raw/X" || best.values.scale != Scale::counts;
    if (!could_win || !is_named_as_expression(matrix.name)) continue;
    try {
      Dataset other = examine(comm, path, file, matrix, options);
      if (merit(other) > merit(best)) best = std::move(other);
    } catch (const InputError& error) {
      // Such as a raw matrix whose genes have lost their names.
      if (best.values.scale == Scale::scaled) throw;
      log.note(fmt::format("passing over {}: {}", matrix.name, error.what()));
    }
  }
  if (best.matrix != main.matrix) {
    log.note(fmt::format("{}: {} holds {} of {} genes, so {} serves better", path, main.matrix,
                         describe(main.values), main.gene_count(), best.matrix));
  }
  return best;
}

void refuse_scaled(const Dataset& dataset, const io::CellFile& file) {
  std::vector<std::string> others;
  for (const io::StoredMatrix& matrix : file.matrices) {
    if (matrix.name != dataset.matrix) others.push_back(matrix.name);
  }
  throw InputError(
      dataset.path,
      fmt::format("{} holds {}, which cannot be turned back into expression; {}", dataset.matrix,
                  describe(dataset.values),
                  others.empty() ? "save the counts or the log-normalised values instead"
                                 : "if one of " + io::some_of(others, 12) +
                                       " holds counts or their logs, pick it with --matrix"));
}

}  // namespace

Dataset choose_dataset(const Comm& comm, const std::string& path, const io::CellFile& file,
                       const DatasetOptions& options, parallel::Log& log) {
  for (const std::string& note : file.notes) log.note(fmt::format("{}: {}", path, note));
  // A scale that the user states is that of the main matrix, unless another is named.
  const bool chosen = !options.matrix.empty() || options.scale;
  Dataset dataset = chosen
                        ? examine(comm, path, file,
                                  options.matrix.empty() ? file.matrices[0]
                                                         : find_matrix(path, file, options.matrix),
                                  options)
                        : find_best(comm, path, file, options, log);
  if (dataset.values.scale == Scale::scaled && !options.accept_scaled) refuse_scaled(dataset, file);
  log.note(fmt::format("{}: using {}, {} cells by {} genes, read as {}", path, dataset.matrix,
                       dataset.cell_count(), dataset.gene_count(), describe(dataset.values)));
  if (dataset.dropped_features > 0) {
    log.note(fmt::format("{}: dropped {} features that are not genes, or are of another genome",
                         path, dataset.dropped_features));
  }
  return dataset;
}

}  // namespace priorgraph::features
