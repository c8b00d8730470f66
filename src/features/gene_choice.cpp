#include "priorgraph/features/gene_choice.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>
#include <span>

#include "priorgraph/compute/linear_algebra.hpp"
#include "priorgraph/parallel/threads.hpp"

namespace priorgraph::features {
namespace {

// Added to variances, so that a gene seen in a few cells cannot look decisive.
constexpr float kVarianceFloor = 0.25F;
constexpr float kContrastRelevance = 0.7F;
constexpr Index kFewestContrastGenes = 10;
constexpr Index kMostContrastGenes = 25;

struct Spread {
  std::vector<float> mean, within, between;
};

// Types count by the root of their size: rare ones are heard, but their noise does not rule.
Spread spread_of(const TypeStatistics& statistics) {
  const Index genes = statistics.mean.columns;
  double total = 0;
  for (const Index cells : statistics.cells) total += std::sqrt(cells);
  const auto average = [&](auto value) {
    std::vector<float> sums(genes);
    for (Index type = 0; type < statistics.mean.rows; ++type) {
      const auto weight = static_cast<float>(std::sqrt(statistics.cells[type]) / total);
      for (Index gene = 0; gene < genes; ++gene) sums[gene] += weight * value(type, gene);
    }
    return sums;
  };
  Spread spread{average(std::cref(statistics.mean)), average(std::cref(statistics.variance))};
  spread.between = average([&](Index type, Index gene) {
    const float difference = statistics.mean(type, gene) - spread.mean[gene];
    return difference * difference;
  });
  return spread;
}

// Each gene's variance above the median of the genes with about its mean. A little of the whole
// is added, since on a panel of chosen genes even those under the median are informative.
std::vector<float> excess_variance(const Spread& spread) {
  const std::vector<Index> by_mean = top_positive(spread.mean, std::ssize(spread.mean));
  const Index bins = std::clamp<Index>(std::ssize(by_mean) / 10, 1, 40);
  const auto variance = [&](Index gene) { return spread.within[gene] + spread.between[gene]; };
  std::vector<float> excess(spread.mean.size());
  for (Index bin = 0; bin < bins && !by_mean.empty(); ++bin) {
    const Range range = even_share(std::ssize(by_mean), bin, bins);
    std::vector<Index> genes(by_mean.begin() + range.begin, by_mean.begin() + range.end);
    const auto middle = genes.begin() + (range.size() - 1) / 2;
    std::ranges::nth_element(genes, middle, {}, variance);
    for (const Index gene : genes)
      excess[gene] = std::max(variance(gene) - variance(*middle), 0.F) + 0.02F * variance(gene);
  }
  return excess;
}

compute::Matrix unit_profiles(const TypeStatistics& statistics,
                              const std::vector<float>& relevance) {
  const std::vector<Index> genes = top_positive(relevance, std::ssize(relevance));
  compute::Matrix profiles(statistics.mean.rows, std::ssize(genes));
  for (Index type = 0; type < profiles.rows; ++type) {
    for (Index j = 0; j < profiles.columns; ++j)
      profiles(type, j) = statistics.mean(type, genes[j]);
  }
  compute::subtract_from_rows(profiles, compute::column_means(parallel::Comm::self(), profiles));
  compute::normalise_rows(profiles);
  return profiles;
}

}  // namespace

std::vector<Index> top_positive(const std::vector<float>& scores, Index count) {
  std::vector<std::pair<float, Index>> ranked;
  for (Index i = 0; i < std::ssize(scores); ++i) {
    if (scores[i] > 0) ranked.emplace_back(-scores[i], i);
  }
  const auto end = ranked.begin() + std::min(count, std::ssize(ranked));
  std::nth_element(ranked.begin(), end, ranked.end());
  std::sort(ranked.begin(), end);
  std::vector<Index> positions(end - ranked.begin());
  std::transform(ranked.begin(), end, positions.begin(),
                 [](const auto& entry) { return entry.second; });
  return positions;
}

std::vector<Contrast> contrast_genes(const TypeStatistics& statistics,
                                     const std::vector<float>& relevance, Index others,
                                     Index size) {
  const compute::Matrix profiles = unit_profiles(statistics, relevance);
  others = std::min(others, profiles.rows - 1);
  std::vector<Contrast> contrasts(profiles.rows * others);
  parallel::for_each(profiles.rows, [&](Index type) {
    std::vector<float> likeness(profiles.rows);
    for (Index other = 0; other < profiles.rows; ++other) {
      const auto own = profiles.row(type);
      likeness[other] =
          std::inner_product(own.begin(), own.end(), profiles.row(other).begin(), 2.F);
    }
    likeness[type] = 0;
    Index slot = type * others;
    std::vector<float> scores(statistics.mean.columns);
    for (const Index other : top_positive(likeness, others)) {
      for (Index gene = 0; gene < std::ssize(scores); ++gene) {
        scores[gene] = (statistics.mean(type, gene) - statistics.mean(other, gene)) /
                       std::sqrt(statistics.variance(type, gene) +
                                 statistics.variance(other, gene) + kVarianceFloor);
      }
      contrasts[slot++] = {type, other, top_positive(scores, size)};
    }
  });
  return contrasts;
}

std::vector<float> gene_relevance(const TypeStatistics& statistics) {
  constexpr Index kGenes = 1000;
  const Spread spread = spread_of(statistics);
  std::vector<float> scores = excess_variance(spread);
  for (std::size_t gene = 0; gene < scores.size(); ++gene) {
    scores[gene] =
        std::sqrt(scores[gene] * spread.between[gene] / (spread.within[gene] + kVarianceFloor));
  }
  const std::vector<Index> best = top_positive(scores, kGenes);
  std::vector<float> relevance(scores.size());
  for (const Index gene : best) {
    const float halfway = scores[best[std::min(kGenes / 2, std::ssize(best) - 1)]];
    relevance[gene] = std::sqrt(scores[gene] / (scores[gene] + halfway));
  }
  for (const Contrast& contrast : contrast_genes(statistics, relevance, 2, kMostContrastGenes)) {
    // More cells can vouch for more genes.
    const Index cells = std::min(statistics.cells[contrast.type], statistics.cells[contrast.other]);
    const auto trusted =
        std::max<std::size_t>(kFewestContrastGenes, std::llround(std::sqrt(cells)));
    for (const Index gene :
         std::span(contrast.genes).first(std::min(trusted, contrast.genes.size())))
      relevance[gene] = std::max(relevance[gene], kContrastRelevance);
  }
  return relevance;
}

}  // namespace priorgraph::features
