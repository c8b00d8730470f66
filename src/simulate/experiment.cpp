#include "priorgraph/simulate/experiment.hpp"

#include "counts.hpp"
#include "draws.hpp"
#include "priorgraph/compute/concatenate.hpp"
#include "priorgraph/compute/linear_algebra.hpp"
#include "priorgraph/parallel/threads.hpp"

namespace priorgraph::simulate {
namespace {

// The spreads are standard deviations of logs.
constexpr float kCellDepthSpread = 0.4F;
constexpr float kBatchDepthSpread = 0.15F;
constexpr float kEfficiencySpread = 0.25F;
constexpr float kCompositionSpread = 0.25F;
constexpr float kBatchActivity = 0.5F;
constexpr float kMostAmbientShare = 0.06F;
// How fast a cell turns from one sibling's profile to the other's along their continuum.
constexpr float kContinuumSlope = 1.5F;

struct Source {
  const float* profile;
  float weight;
};

PRIORGRAPH_VECTORISED void blend(Source own, Source sibling, Source ambient,
                                 const float* efficiency, Index genes, float* means) {
#pragma omp simd
  for (Index gene = 0; gene < genes; ++gene) {
    means[gene] = efficiency[gene] *
                  (own.weight * own.profile[gene] + sibling.weight * sibling.profile[gene] +
                   ambient.weight * ambient.profile[gene]);
  }
}

}  // namespace

Experiment::Experiment(Atlas atlas, const ExperimentOptions& options)
    : atlas_(std::move(atlas)), options_(options), batches_(options.batches) {
  parallel::for_each(options.batches, [&](Index batch) { batches_[batch] = draw_batch(batch); });
  depth_ = calibrate_depth();
}

Experiment::Batch Experiment::draw_batch(Index number) const {
  Draws draws("batch", options_.seed, number);
  Batch batch{.efficiency = std::vector<float>(atlas_.genes()),
              .activity = std::vector<float>(atlas_.programmes.rows()),
              .ambient_share = kMostAmbientShare * draws.uniform(),
              .depth = draws.factor(kBatchDepthSpread)};
  for (float& efficiency : batch.efficiency) efficiency = draws.factor(kEfficiencySpread);
  for (float& activity : batch.activity) activity = kBatchActivity * draws.normal();
  double total = 0;
  for (const CellType& type : atlas_.types) {
    batch.type_limits.push_back(total += type.abundance * draws.factor(kCompositionSpread));
  }
  return batch;
}

Index Experiment::type_of(Index cell) const {
  return Draws("cell type", options_.seed, cell).pick(batches_[batch_of(cell)].type_limits);
}

void Experiment::expect(Index cell, float depth, std::vector<float>& means) const {
  const Batch& batch = batches_[batch_of(cell)];
  const CellType& type = atlas_.types[type_of(cell)];
  const CellType& sibling = type.sibling ? atlas_.types[*type.sibling] : type;
  Draws draws("cell state", options_.seed, cell);
  depth *= batch.depth * draws.factor(kCellDepthSpread);
  const float position = static_cast<float>(options_.separation) + draws.normal();
  const float own_share = 1 / (1 + std::exp(-kContinuumSlope * position));
  const float inside = depth * (1 - batch.ambient_share);
  means.resize(atlas_.genes());
  blend({type.profile.data(), inside * own_share},
        {sibling.profile.data(), inside * (1 - own_share)},
        {atlas_.ambient.data(), depth * batch.ambient_share}, batch.efficiency.data(),
        atlas_.genes(), means.data());
  const compute::SparseRows& effects = atlas_.programmes;
  for (const Index programme : type.programmes) {
    const float activity = batch.activity[programme] + draws.normal();
    for (Index at = effects.offsets[programme]; at < effects.offsets[programme + 1]; ++at) {
      means[effects.indices[at]] *= std::exp(activity * effects.values[at]);
    }
  }
}

// Bisects on a sample of the cells.
float Experiment::calibrate_depth() const {
  constexpr Index kSample = 256;
  // Bounds the time that a cell takes, where the target is out of reach.
  constexpr float kMostDepth = 1e6F;
  std::vector<float> sample;
  std::vector<float> means;
  // A cell gives a run of its genes, so that the whole sample costs no more than 16 cells.
  constexpr Index kRuns = 16;
  for (Index i = 0; i < kSample; ++i) {
    expect(i * options_.cells / kSample, 1, means);
    const Range run = even_share(atlas_.genes(), i % kRuns, kRuns);
    sample.insert(sample.end(), means.begin() + run.begin, means.begin() + run.end);
  }
  float low = 0.1F;
  float high = kMostDepth;
  while (high > 1.005F * low) {
    const float middle = std::sqrt(low * high);
    const double expressed = expected_entries(sample, middle) * kRuns / kSample;
    (expressed < options_.expressed ? low : high) = middle;
  }
  return high;
}

compute::SparseRows Experiment::counts(Range cells) const {
  constexpr Index kGrain = 64;
  std::vector<compute::SparseRows> parts((cells.size() + kGrain - 1) / kGrain);
  parallel::for_blocks(cells.size(), kGrain, [&](Range run) {
    CountSampler sampler(atlas_.genes());
    std::vector<float> means;
    compute::SparseRows part;
    for (Index cell = cells.begin + run.begin; cell < cells.begin + run.end; ++cell) {
      expect(cell, depth_, means);
      sampler.append_row(means, Draws("counts", options_.seed, cell).key(), part);
    }
    parts[run.begin / kGrain] = std::move(part);
  });
  return compute::concatenate(std::move(parts), atlas_.genes());
}

}  // namespace priorgraph::simulate
