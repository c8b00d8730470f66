#include "priorgraph/compute/normalise.hpp"

#include <algorithm>
#include <cstring>
#include <numeric>

#include "priorgraph/compute/series.hpp"
#include "priorgraph/compute/vectorised.hpp"
#include "priorgraph/parallel/threads.hpp"

namespace priorgraph::compute {
namespace {

struct Entries {
  std::int32_t* indices;
  float* values;
  Index count;
};

PRIORGRAPH_VECTORISED void undo_log(Entries row, float log_of_base) {
  for (Index i = 0; i < row.count; ++i) row.values[i] = series_expm1(row.values[i] * log_of_base);
}

PRIORGRAPH_VECTORISED void take_log(Entries row) {
  // Partial sums in a fixed order, whatever the width of the vectors.
  constexpr Index kSums = 16;
  double sums[kSums] = {};
  Index i = 0;
  for (; i + kSums <= row.count; i += kSums) {
    for (Index j = 0; j < kSums; ++j) sums[j] += row.values[i + j];
  }
  for (; i < row.count; ++i) sums[0] += row.values[i];
  const float factor = size_factor(std::accumulate(sums, sums + kSums, 0.0));
  for (i = 0; i < row.count; ++i) row.values[i] = log_normalised(row.values[i], factor);
}

// Most files list a cell's features rising or falling, which shows that none is repeated.
PRIORGRAPH_VECTORISED bool is_strictly_ordered(Entries row) {
  int rises = 0;
  int falls = 0;
  for (Index i = 1; i < row.count; ++i) {
    rises += row.indices[i] > row.indices[i - 1] ? 1 : 0;
    falls += row.indices[i] < row.indices[i - 1] ? 1 : 0;
  }
  return std::max(rises, falls) + 1 >= row.count;
}

// Returns the number kept.
Index copy_genes(Entries from, const std::int32_t* gene_of_feature, Entries to) {
  Index kept = 0;
  for (Index i = 0; i < from.count; ++i) {
    const std::int32_t gene = gene_of_feature[from.indices[i]];
    const float value = from.values[i];
    to.indices[kept] = gene;
    to.values[kept] = value;
    // No branch, as it could not be predicted. The mask takes the sign off -0.
    kept += static_cast<std::uint32_t>(~(gene | ((bits_of(value) & INT32_MAX) - 1))) >> 31;
  }
  return kept;
}

// `place_of_gene` may hold anything that is not negative.
Index sum_repeats(Entries row, std::vector<std::int32_t>& place_of_gene) {
  std::int32_t kept = 0;
  for (Index i = 0; i < row.count; ++i) {
    const std::int32_t gene = row.indices[i];
    std::int32_t& place = place_of_gene[gene];
    row.indices[kept] = -1;
    if (row.indices[std::min(place, kept)] == gene) [[unlikely]] {
      row.values[place] += row.values[i];
      continue;
    }
    place = kept;
    row.indices[kept] = gene;
    row.values[kept++] = row.values[i];
  }
  return kept;
}

bool merges_features(const Normalisation& how) {
  std::vector<char> seen(how.genes);
  return std::ranges::any_of(how.gene_of_feature,
                             [&](std::int32_t gene) { return gene >= 0 && seen[gene]++ > 0; });
}

// Packs the results from where the first of the rows began, and sets their lengths.
void normalise_run(SparseRows& rows, Range run, const Normalisation& how, bool merges,
                   Index* lengths) {
  std::vector<std::int32_t> place_of_gene;
  // Not in place, where each load would wait to learn whether the last store had changed it.
  std::vector<std::int32_t> genes;
  std::vector<float> values;
  for (Index row = run.begin, end = rows.offsets[row]; row < run.end; end += lengths[row++]) {
    const Index first = rows.offsets[row];
    const Entries stored{rows.indices.data() + first, rows.values.data() + first,
                         rows.offsets[row + 1] - first};
    genes.resize(std::max<Index>(std::ssize(genes), stored.count));
    values.resize(genes.size());
    if (how.log_of_base > 0) undo_log(stored, static_cast<float>(how.log_of_base));
    Entries kept{genes.data(), values.data()};
    kept.count = copy_genes(stored, how.gene_of_feature.data(), kept);
    if (merges || !is_strictly_ordered(stored)) {
      place_of_gene.resize(how.genes);
      kept.count = sum_repeats(kept, place_of_gene);
    }
    take_log(kept);
    std::copy_n(kept.indices, kept.count, rows.indices.begin() + end);
    std::copy_n(kept.values, kept.count, rows.values.begin() + end);
    lengths[row] = kept.count;
  }
}

}  // namespace

SparseRows normalise(SparseRows rows, const Normalisation& how) {
  const Index grain = std::max<Index>(32, rows.rows() / (8 * parallel::thread_count()));
  const bool merges = merges_features(how);
  std::vector<Index> offsets(rows.rows() + 1);
  parallel::for_blocks(rows.rows(), grain,
                       [&](Range run) { normalise_run(rows, run, how, merges, &offsets[1]); });
  std::partial_sum(offsets.begin(), offsets.end(), offsets.begin());

  parallel::for_each(2, [&](Index array) {
    const auto close_gaps = [&](auto& entries) {
      for (Index first = 0; first < rows.rows(); first += grain) {
        const Index count = offsets[std::min(rows.rows(), first + grain)] - offsets[first];
        if (offsets[first] == rows.offsets[first]) continue;
        std::memmove(entries.data() + offsets[first], entries.data() + rows.offsets[first],
                     count * sizeof(entries[0]));
      }
      entries.resize(offsets.back());
    };
    array == 0 ? close_gaps(rows.indices) : close_gaps(rows.values);
  });
  rows.offsets = std::move(offsets);
  rows.columns = how.genes;
  return rows;
}

}  // namespace priorgraph::compute
