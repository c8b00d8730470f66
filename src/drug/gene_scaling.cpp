#include "priorgraph/drug/gene_scaling.hpp"

#include <algorithm>
#include <cmath>

#include "priorgraph/parallel/error.hpp"
#include "priorgraph/parallel/threads.hpp"

namespace priorgraph::drug {

GeneScaling fit_gene_scaling(const GeneMoments& moments) {
  const Index most_genes = std::max<Index>(1000, (Index{1} << 25) / moments.samples);
  GeneScaling scaling{moments.means(), moments.variances()};
  for (Index gene = 0; gene < std::ssize(scaling.means); ++gene) {
    scaling.deviations[gene] = std::sqrt(scaling.deviations[gene]);
    if (scaling.deviations[gene] > 0) scaling.chosen.push_back(gene);
  }
  if (scaling.chosen.empty())
    throw InputError("no gene's expression differs between the training samples");
  std::ranges::stable_sort(scaling.chosen, {},
                           [&](Index gene) { return -scaling.deviations[gene]; });
  scaling.chosen.resize(std::min(most_genes, std::ssize(scaling.chosen)));
  std::ranges::sort(scaling.chosen);
  return scaling;
}

compute::Matrix standardise(const GeneScaling& scaling, const compute::SparseRows& profiles,
                            std::span<const float> detection_limits) {
  constexpr float kFarthest = 3;
  compute::Matrix features(profiles.rows(), std::ssize(scaling.chosen));
  parallel::for_blocks(features.rows, 64, [&](Range rows) {
    std::vector<float> values(profiles.columns);
    for (Index i = rows.begin; i < rows.end; ++i) {
      if (detection_limits.empty()) {
        std::ranges::fill(values, 0.F);
      } else {
        std::ranges::transform(scaling.means, values.begin(),
                               [&](float mean) { return std::min(mean, detection_limits[i]); });
      }
      for (Index at = profiles.offsets[i]; at < profiles.offsets[i + 1]; ++at)
        values[profiles.indices[at]] = profiles.values[at];
      for (Index j = 0; j < features.columns; ++j) {
        const Index gene = scaling.chosen[j];
        features(i, j) = std::clamp((values[gene] - scaling.means[gene]) / scaling.deviations[gene],
                                    -kFarthest, kFarthest);
      }
    }
  });
  return features;
}

}  // namespace priorgraph::drug
