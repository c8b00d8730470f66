#include "priorgraph/drug/profiles.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "priorgraph/compute/concatenate.hpp"
#include "priorgraph/compute/statistics.hpp"
#include "priorgraph/parallel/threads.hpp"

namespace priorgraph::drug {
namespace {

using compute::SparseRows;

Index block_rows(Index genes) { return std::clamp<Index>((Index{1} << 24) / genes, 16, 768); }

// Abundance falls roughly as one over the rank (Zipf's law), so these are close to log amounts.
std::vector<float> rank_scores(Index genes, const std::vector<Index>& places, Index all_genes) {
  std::vector<float> scores(genes);
  for (Index rank = 0; rank < genes; ++rank) {
    scores[rank] = places.empty() ? std::log(genes / (rank + 0.5))
                                  : std::log(all_genes / (places[rank] + 0.5));
  }
  return scores;
}

void to_scores(std::vector<float>& amounts, std::span<const float> score_of_rank) {
  const float least = std::ranges::min(amounts);
  for (float& amount : amounts) amount = amount > least ? -amount : NAN;
  std::ranges::transform(compute::mid_ranks(amounts), amounts.begin(), [&](float rank) {
    return std::isnan(rank) ? 0 : score_of_rank[static_cast<Index>(rank) - 1];
  });
}

}  // namespace

void GeneMoments::add(const SparseRows& rows) {
  samples += rows.rows();
  for (Index at = 0; at < rows.entries(); ++at) {
    const double value = rows.values[at];
    sums[rows.indices[at]] += value;
    squares[rows.indices[at]] += value * value;
  }
}

void GeneMoments::sum_over_ranks(const parallel::Comm& comm) {
  samples = comm.sum(samples);
  comm.sum_each<double>(sums);
  comm.sum_each<double>(squares);
}

std::vector<float> GeneMoments::means() const {
  std::vector<float> means(sums.size());
  std::ranges::transform(sums, means.begin(), [&](double sum) { return sum / samples; });
  return means;
}

std::vector<float> GeneMoments::variances() const {
  std::vector<float> variances(sums.size());
  std::ranges::transform(sums, squares, variances.begin(), [&](double sum, double square) {
    const double variance = (square - sum * sum / samples) / samples;
    // Rounding leaves a trace of variance in a constant gene.
    return variance > 1e-10 * square / samples ? variance : 0;
  });
  return variances;
}

bool holds_single_cells(const features::Dataset& dataset) {
  constexpr double kFewestGenesInBulk = 12'000;
  return dataset.entries_per_cell < std::min(kFewestGenesInBulk, 0.6 * dataset.gene_count());
}

ProfileReader::ProfileReader(const features::Dataset& dataset, const features::SharedGenes& shared,
                             const std::vector<Index>& places, Index all_genes)
    : dataset_(dataset),
      gene_of_feature_(shared.gene_of_feature.at(dataset.source.get())),
      score_of_rank_(rank_scores(std::ssize(shared.genes()), places, all_genes)),
      centred_(dataset.values.scale == features::Scale::scaled && looks_centred()) {}

// Logs can be negative too, but they are not balanced about zero, and their genes differ in level.
bool ProfileReader::looks_centred() const {
  const Index genes = std::ssize(score_of_rank_);
  GeneMoments moments(genes);
  moments.add(read({0, std::min(dataset_.cell_count(), block_rows(genes))}, false));
  const std::vector<float> means = moments.means();
  const double mean = compute::measured_mean(means);
  const double within = compute::measured_mean(moments.variances());
  const double between =
      std::inner_product(means.begin(), means.end(), means.begin(), 0.0) / genes - mean * mean;
  return mean * mean < 0.15 * (within + between) && (moments.samples < 5 || between < 1.5 * within);
}

float ProfileReader::detection_limit(Index detected) const {
  return detected < std::ssize(score_of_rank_) ? score_of_rank_[detected] : 0;
}

SparseRows ProfileReader::read(Range samples, bool ranked) const {
  const SparseRows stored = features::read_checked(dataset_, samples);
  const double base = features::log_of_base(dataset_.values.scale);
  const Index genes = std::ssize(score_of_rank_);
  // Without negative values, the genes that a sample lacks all rank last, and need no visit.
  const bool lists_all = dataset_.values.scale == features::Scale::scaled;
  constexpr Index kGrain = 32;
  std::vector<SparseRows> parts((samples.size() + kGrain - 1) / kGrain);
  parallel::for_blocks(samples.size(), kGrain, [&](Range run) {
    SparseRows& part = parts[run.begin / kGrain];
    std::vector<float> sums(genes);
    std::vector<std::uint64_t> listed(lists_all ? genes : 0);
    std::iota(listed.begin(), listed.end(), 0);
    std::vector<float> amounts;
    for (Index i = run.begin; i < run.end; ++i) {
      if (!lists_all) listed.clear();
      for (Index at = stored.offsets[i]; at < stored.offsets[i + 1]; ++at) {
        const std::int32_t gene = gene_of_feature_[stored.indices[at]];
        if (gene < 0 || stored.values[at] == 0) continue;
        if (!lists_all && sums[gene] == 0) listed.push_back(gene);
        sums[gene] += base > 0 ? std::expm1(stored.values[at] * base) : stored.values[at];
      }
      if (!lists_all) compute::sort_keys(listed);
      // One zero stands for all that are not listed.
      amounts.assign(std::min(std::ssize(listed) + 1, genes), 0.F);
      for (std::size_t j = 0; j < listed.size(); ++j)
        amounts[j] = std::exchange(sums[listed[j]], 0.F);
      if (ranked) to_scores(amounts, score_of_rank_);
      for (std::size_t j = 0; j < listed.size(); ++j) {
        if (amounts[j] != 0) part.push(static_cast<std::int32_t>(listed[j]), amounts[j]);
      }
      part.end_row();
    }
  });
  return compute::concatenate(std::move(parts), genes);
}

void ProfileReader::visit(Range samples, const Visitor& visitor) const {
  dataset_.source->expect(samples);
  const Index step = block_rows(std::ssize(score_of_rank_));
  for (Index first = samples.begin; first < samples.end; first += step) {
    const Range block{first, std::min(first + step, samples.end)};
    visitor(block, read(block, !centred_));
  }
}

}  // namespace priorgraph::drug
