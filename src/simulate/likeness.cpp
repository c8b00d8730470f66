#include "priorgraph/simulate/likeness.hpp"

#include <cmath>
#include <numeric>

#include <fmt/core.h>

#include "priorgraph/features/cell_stream.hpp"
#include "priorgraph/features/labels.hpp"
#include "priorgraph/parallel/error.hpp"

namespace priorgraph::simulate {
namespace {

// Expression is summed in whole units, so that the order of the cells cannot matter.
constexpr float kUnitsPerCount = 4096;

struct Sums {
  // Types by genes.
  compute::Dense<Index> expression;
  // Of each type, less those with no counts.
  std::vector<Index> cells;
  Index entries = 0;
};

Sums sum_by_type(const parallel::Comm& comm, const features::Cells& cells,
                 const features::Factor& types) {
  Sums sums{{std::ssize(types.levels), std::ssize(cells.genes())},
            std::vector<Index>(types.levels.size())};
  comm.agree([&] {
    cells.for_each_block([&](Index first, const compute::SparseRows& block) {
      for (Index i = 0; i < block.rows(); ++i) {
        const Index type = types.codes[first + i];
        if (type < 0 || block.row_indices(i).empty()) continue;
        ++sums.cells[type];
        sums.entries += std::ssize(block.row_indices(i));
        for (Index at = block.offsets[i]; at < block.offsets[i + 1]; ++at) {
          sums.expression(type, block.indices[at]) +=
              std::lround(kUnitsPerCount * std::expm1(block.values[at]));
        }
      }
    });
  });
  comm.sum_each<Index>(sums.expression.values);
  comm.sum_each<Index>(sums.cells);
  sums.entries = comm.sum(sums.entries);
  return sums;
}

// The first of the file's features that stands for each gene, in the file's order.
std::vector<Index> first_features(std::span<const std::int32_t> gene_of_feature, Index genes) {
  std::vector<bool> seen(genes);
  std::vector<Index> first;
  for (Index feature = 0; feature < std::ssize(gene_of_feature); ++feature) {
    const std::int32_t gene = gene_of_feature[feature];
    if (gene < 0 || seen[gene]) continue;
    seen[gene] = true;
    first.push_back(feature);
  }
  return first;
}

}  // namespace

Likeness measure_likeness(const parallel::Comm& comm, const features::Dataset& dataset,
                          const std::string& labels, parallel::Log& log) {
  const std::span datasets(&dataset, 1);
  const features::Factor types = features::read_factor(comm, datasets, labels, log);
  if (std::ssize(types.levels) > kMostTypes) {
    throw InputError(dataset.path,
                     fmt::format("{} has {} values, and at most {} types are simulated", labels,
                                 types.levels.size(), kMostTypes));
  }
  const features::SharedGenes shared = features::match_genes(datasets, {}, log);
  const Sums sums = sum_by_type(comm, features::stream_cells(comm, datasets, shared), types);
  const double cells = std::accumulate(sums.cells.begin(), sums.cells.end(), 0.0);
  if (cells == 0) throw InputError(dataset.path, "no labelled cell has any counts");

  const std::vector<std::int32_t>& gene_of = shared.gene_of_feature.at(dataset.source.get());
  const std::vector<Index> kept = first_features(gene_of, sums.expression.columns);
  Likeness likeness{.expressed = static_cast<double>(sums.entries) / cells};
  for (const io::NameColumn& naming : dataset.source->features().namings) {
    likeness.genes.push_back({naming.title, {}});
    for (const Index feature : kept) likeness.genes.back().names.push_back(naming.names[feature]);
  }
  for (Index type = 0; type < sums.expression.rows; ++type) {
    if (sums.cells[type] == 0) continue;
    const auto row = sums.expression.row(type);
    const double total = std::accumulate(row.begin(), row.end(), 0.0);
    likeness.types.push_back({types.levels[type], static_cast<double>(sums.cells[type])});
    for (const Index feature : kept) {
      likeness.types.back().profile.push_back(static_cast<float>(row[gene_of[feature]] / total));
    }
  }
  return likeness;
}

}  // namespace priorgraph::simulate
