#include "normalise.hpp"

#include <algorithm>
#include <bit>
#include <cstring>

#include "priorgraph/parallel/threads.hpp"

// The C library's vector functions round differently from its scalar ones, so a value would depend
// on its place in a block. These series, without fused operations, give the same bits everywhere.
#ifdef __x86_64__
#define PRIORGRAPH_WIDE __attribute__((target_clones("avx2", "default")))
#else
#define PRIORGRAPH_WIDE
#endif

namespace priorgraph::features {
namespace {

constexpr double kTargetTotal = 1e4;
constexpr float kLog2 = 0.69314718F;
constexpr int kMantissaBits = 23;

/// values = log(1 + factor * values), and never zero.
PRIORGRAPH_WIDE void log1p_of_scaled(float* values, Index count, float factor) {
  constexpr std::int32_t kRootHalfBits = 0x3f3504f3;
#pragma omp simd
  for (Index i = 0; i < count; ++i) {
    const float x = values[i] * factor + 1e-30F;
    const float sum = 1 + x;
    // sum = mantissa * 2^exponent, with the mantissa within a factor of root 2 of 1.
    const std::int32_t exponent =
        (std::bit_cast<std::int32_t>(sum) - kRootHalfBits) >> kMantissaBits;
    const auto mantissa =
        std::bit_cast<float>(std::bit_cast<std::int32_t>(sum) - (exponent << kMantissaBits));
    const float s = (mantissa - 1) / (mantissa + 1);
    const float q = s * s;
    const float log_mantissa =
        s * (2 + q * (2.F / 3 + q * (2.F / 5 + q * (2.F / 7 + q * (2.F / 9)))));
    const float lost_in_sum = (x - (sum - 1)) / sum;
    values[i] = static_cast<float>(exponent) * kLog2 + (log_mantissa + lost_in_sum);
  }
}

/// Normalises rows of a block, and packs their results from where the first of them began.
class RunNormaliser {
 public:
  RunNormaliser(compute::SparseRows& rows, std::span<const std::int32_t> gene_of_feature,
                Index genes, Index start)
      : indices_(rows.indices.data()),
        values_(rows.values.data()),
        gene_of_feature_(gene_of_feature.data()),
        place_of_gene_(genes + 1, -1),
        end_(start) {}

  /// Returns the number of entries that the row keeps.
  Index add(Range entries) {
    const Index begin = end_;
    Index end = begin;
    // Slot -1 takes the dropped features, which saves a branch that is hard to predict.
    Index* const place = place_of_gene_.data() + 1;
    double total = 0;
    for (Index at = entries.begin; at < entries.end; ++at) {
      const float value = values_[at];
      const std::int32_t gene = gene_of_feature_[indices_[at]];
      if (value == 0) [[unlikely]]
        continue;
      const Index dropped = gene >> 31;
      total += std::bit_cast<float>(std::bit_cast<std::int32_t>(value) & ~(gene >> 31));
      if (place[gene] >= begin) [[unlikely]] {
        values_[place[gene]] += value;
        continue;
      }
      place[gene] = end | dropped;
      indices_[end] = gene;
      values_[end] = value;
      end += 1 + dropped;
    }
    log1p_of_scaled(values_ + begin, end - begin,
                    static_cast<float>(kTargetTotal / std::max(total, 1e-30)));
    end_ = end;
    return end - begin;
  }

 private:
  std::int32_t* indices_;
  float* values_;
  const std::int32_t* gene_of_feature_;
  std::vector<Index> place_of_gene_;
  Index end_;
};

}  // namespace

PRIORGRAPH_WIDE void expm1_of_scaled(float* values, Index count, float factor) {
  constexpr float kLog2High = 0.693359375F;
  constexpr float kLog2Low = -2.12194440e-4F;
#pragma omp simd
  for (Index i = 0; i < count; ++i) {
    const float x = values[i] * factor;
    const auto exponent =
        static_cast<std::int32_t>(x * (1 / kLog2) + 0.5F);  // NOLINT: not negative
    const float r =
        x - static_cast<float>(exponent) * kLog2High - static_cast<float>(exponent) * kLog2Low;
    const float tail = 1.F / 24 + r * (1.F / 120 + r * (1.F / 720 + r * (1.F / 5040)));
    const float expm1_r = r + r * r * (0.5F + r * (1.F / 6 + r * tail));
    const auto power = std::bit_cast<float>((exponent + 127) << kMantissaBits);
    values[i] = power * expm1_r + (power - 1);
  }
}

void normalise(compute::SparseRows& rows, double log_of_base,
               std::span<const std::int32_t> gene_of_feature, Index genes) {
  const Index grain = std::max<Index>(32, rows.rows() / (8 * parallel::thread_count()));
  std::vector<Index> lengths(rows.rows());
  parallel::for_blocks(rows.rows(), grain, [&](Range run) {
    RunNormaliser normaliser(rows, gene_of_feature, genes, rows.offsets[run.begin]);
    for (Index row = run.begin; row < run.end; ++row) {
      const Range entries{rows.offsets[row], rows.offsets[row + 1]};
      if (log_of_base > 0) {
        expm1_of_scaled(rows.values.data() + entries.begin, entries.size(),
                        static_cast<float>(log_of_base));
      }
      lengths[row] = normaliser.add(entries);
    }
  });

  std::vector<Index> offsets{0};
  for (const Index length : lengths) offsets.push_back(offsets.back() + length);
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
  rows.columns = genes;
}

}  // namespace priorgraph::features
