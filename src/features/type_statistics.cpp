#include "priorgraph/features/type_statistics.hpp"

#include <algorithm>

#include "priorgraph/features/sampling.hpp"
#include "priorgraph/parallel/threads.hpp"

namespace priorgraph::features {
namespace {

// Side by side for each type and gene, so that one cache line takes all three.
enum Moment { kCount, kSum, kSquares, kMoments };

void add_block(const compute::SparseRows& block, std::span<const std::int32_t> labels,
               compute::Dense<double>& moments) {
  std::vector<std::vector<Index>> rows_of(moments.rows);
  for (Index i = 0; i < block.rows(); ++i) {
    if (labels[i] >= 0) rows_of[labels[i]].push_back(i);
  }
  parallel::for_each(moments.rows, [&](Index type) {
    double* const of_type = moments.row(type).data();
    for (const Index i : rows_of[type]) {
      for (Index at = block.offsets[i]; at < block.offsets[i + 1]; ++at) {
        double* const of_gene = of_type + Index{kMoments} * block.indices[at];
        const double value = block.values[at];
        of_gene[kCount] += 1;
        of_gene[kSum] += value;
        of_gene[kSquares] += value * value;
      }
    }
  });
}

}  // namespace

Survey survey_cells(const parallel::Comm& comm, const Cells& cells,
                    std::span<const std::int32_t> labels, Index types, parallel::Log& log) {
  const Index genes = std::ssize(cells.genes());
  compute::Dense<double> moments(types, genes * kMoments);
  std::vector<compute::Key> keys(cells.count());
  comm.agree([&] {
    cells.for_each_block([&](Index first, const compute::SparseRows& block) {
      add_block(block, labels.subspan(first), moments);
      write_cell_keys(block, std::span(keys).subspan(first));
      log.progress(first + block.rows(), cells.count());
    });
  });
  TypeStatistics statistics{
      std::vector<Index>(types), {types, genes}, {types, genes}, {types, genes}};
  for (const std::int32_t label : labels) {
    if (label >= 0) ++statistics.cells[label];
  }
  comm.sum_each<Index>(statistics.cells);
  comm.sum_each<double>(moments.values);
  parallel::for_each(types, [&](Index type) {
    const double share = 1 / std::max<double>(statistics.cells[type], 1);
    for (Index gene = 0; gene < genes; ++gene) {
      const double* of_gene = &moments(type, gene * kMoments);
      const double mean = of_gene[kSum] * share;
      statistics.expressing(type, gene) = of_gene[kCount] * share;
      statistics.mean(type, gene) = mean;
      statistics.variance(type, gene) = std::max(of_gene[kSquares] * share - mean * mean, 0.0);
    }
  });
  return {std::move(statistics), std::move(keys)};
}

}  // namespace priorgraph::features
