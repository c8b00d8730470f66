#include "priorgraph/drug/gene_scaling.hpp"

#include <algorithm>
#include <cmath>

#include "priorgraph/compute/rows.hpp"
#include "priorgraph/compute/vectorised.hpp"
#include "priorgraph/parallel/error.hpp"
#include "priorgraph/parallel/threads.hpp"

namespace priorgraph::drug {

namespace {

PRIORGRAPH_VECTORISED void to_cut_scores(std::span<float> values, const float* means,
                                         const float* deviations) {
  constexpr float kFarthest = 3;
  for (std::size_t j = 0; j < values.size(); ++j) {
    const float score = (values[j] - means[j]) / deviations[j];
    const float above = score < -kFarthest ? -kFarthest : score;
    values[j] = above > kFarthest ? kFarthest : above;
  }
}

}  // namespace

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
  const std::vector<float> means = compute::select_rows(scaling.means, scaling.chosen);
  const std::vector<float> deviations = compute::select_rows(scaling.deviations, scaling.chosen);
  std::vector<Index> feature_of_gene(profiles.columns, -1);
  for (Index feature = 0; const Index gene : scaling.chosen) feature_of_gene[gene] = feature++;
  compute::Matrix features(profiles.rows(), std::ssize(scaling.chosen));
  parallel::for_blocks(features.rows, 64, [&](Range rows) {
    for (Index i = rows.begin; i < rows.end; ++i) {
      if (!detection_limits.empty()) {
        std::ranges::transform(means, features.row(i).begin(),
                               [&](float mean) { return std::min(mean, detection_limits[i]); });
      }
      for (Index at = profiles.offsets[i]; at < profiles.offsets[i + 1]; ++at) {
        const Index feature = feature_of_gene[profiles.indices[at]];
        if (feature >= 0) features(i, feature) = profiles.values[at];
      }
      to_cut_scores(features.row(i), means.data(), deviations.data());
    }
  });
  return features;
}

}  // namespace priorgraph::drug
