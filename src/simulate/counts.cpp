#include "counts.hpp"

#include "priorgraph/compute/linear_algebra.hpp"

namespace priorgraph::simulate {
namespace {

// The chance of each of the kSize successes that end a negative binomial's trials.
template <class Real>
Real success_chance(Real mean) {
  return kSize / (kSize + mean);
}

template <class Real>
Real chance_of_zero(Real success) {
  static_assert(kSize == 4);
  return (success * success) * (success * success);
}

// In [0, 1). A 32-bit hash, because 64-bit products do not vectorise well.
inline float quantile_of(compute::Key key, std::uint32_t gene) {
  std::uint32_t draw = static_cast<std::uint32_t>(key) + gene * 0x9e3779b9U;
  draw = (draw ^ (draw >> 16)) * 0x85ebca6bU + static_cast<std::uint32_t>(key >> 32);
  draw = (draw ^ (draw >> 13)) * 0xc2b2ae35U;
  return static_cast<float>(static_cast<std::int32_t>(draw >> 8)) * 0x1p-24F;
}

PRIORGRAPH_VECTORISED void detect(const float* means, int genes, compute::Key key,
                                  std::int32_t* detected) {
#pragma omp simd
  for (int gene = 0; gene < genes; ++gene) {
    detected[gene] = quantile_of(key, gene) >= chance_of_zero(success_chance(means[gene])) ? 1 : 0;
  }
}

// Inverts the distribution, for a quantile that lies beyond the chance of zero.
float positive_count(double mean, double quantile) {
  const double success = success_chance(mean);
  double chance = chance_of_zero(success);
  double reached = chance;
  double count = 0;
  do {
    chance *= (1 - success) * (count + kSize) / (count + 1);
    reached += chance;
    ++count;
  } while (reached <= quantile);
  return static_cast<float>(count);
}

}  // namespace

double expected_entries(std::span<const float> means, float scale) {
  double entries = 0;
  for (const float mean : means) entries += 1 - chance_of_zero(success_chance(scale * mean));
  return entries;
}

void CountSampler::append_row(std::span<const float> means, compute::Key key,
                              compute::SparseRows& rows) {
  const int genes = static_cast<int>(means.size());
  detect(means.data(), genes, key, detected_.data());
  // Without a branch, which could not be predicted.
  Index found = 0;
  for (int gene = 0; gene < genes; ++gene) {
    genes_[found] = gene;
    found += detected_[gene];
  }
  for (const std::int32_t gene : std::span(genes_).first(found)) {
    rows.push(gene, positive_count(means[gene], quantile_of(key, gene)));
  }
  rows.end_row();
}

}  // namespace priorgraph::simulate
