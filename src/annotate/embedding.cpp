#include "embedding.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "batch_levels.hpp"
#include "channel_sets.hpp"
#include "encoding.hpp"
#include "priorgraph/annotate/alignment.hpp"
#include "priorgraph/annotate/train.hpp"
#include "priorgraph/compute/linear_algebra.hpp"
#include "priorgraph/compute/rows.hpp"
#include "priorgraph/features/gene_choice.hpp"
#include "priorgraph/features/group_sums.hpp"
#include "priorgraph/features/sampling.hpp"
#include "priorgraph/parallel/error.hpp"

namespace priorgraph::annotate {
namespace {

using compute::Device;
using compute::Matrix;
using Stage = parallel::Log::Stage;

void fit_profile_space(Device& device, const compute::SparseRows& profiles,
                       std::span<const Index> cells, Index components, Model& model) {
  const std::vector<std::int32_t>& labels = model.sample.labels;
  const std::vector<float> weights = type_weights(device.comm(), labels, model.types.size());
  model.discriminant = fit_discriminant(device, profiles, labels, weights, cells);
  const Matrix centres =
      origins_at(Matrix(model.types.size(), profiles.columns), model.discriminant.centre());
  model.axes =
      features::components_about(device, profiles, labels, centres, weights, components).loadings;
}

std::int32_t half_of(compute::Key key) { return static_cast<std::int32_t>(key & 1); }

// The second pass: every cell's coordinates, and centroids from all cells, not just the sample.
// Returns the centroids of each half of the cells.
Matrix project_cells(Device& device, const Reference& reference, const Matrix& scales,
                     const ChannelSpace& channels, Embedding& embedding, parallel::Log& log) {
  Model& model = embedding.model;
  const Index cells = reference.cells.count();
  const Index types = model.types.size();
  std::vector<std::int32_t> half_types = reference.labels;
  for (Index row = 0; row < cells; ++row) half_types[row] += half_of(embedding.keys[row]) * types;
  features::GroupSums sums(device, half_types, 2 * types, model.axes.rows);
  const Matrix axes =
      column_range(model.axes, {0, model.method == "graph" ? model.axes.columns : 0});
  features::Projector components(device, cells, {axes});
  ChannelCoordinates coordinates(device, channels, cells);
  device.comm().agree([&] {
    reference.cells.for_each_block(device, [&](Index first, const compute::SparseView& block) {
      const compute::SparseArray profiles = features::to_profiles(
          device, block, model.profile, scales, std::span(reference.batches).subspan(first));
      sums.add(first, profiles);
      components.add(first, profiles);
      coordinates.add(first, block);
      log.progress(first + block.rows, cells);
    });
  });
  const features::GroupMoments halves = std::move(sums).over_all_ranks();
  model.discriminant.centroids = halves.folded(types).mean();
  embedding.channels = std::move(coordinates).take();
  embedding.components = std::move(components).take();
  compute::subtract_from_rows(embedding.components,
                              features::about(device, model.discriminant.centre(), axes).offset);
  return halves.mean();
}

}  // namespace

std::vector<float> type_weights(const parallel::Comm& comm, std::span<const std::int32_t> labels,
                                Index types) {
  const std::vector<Index> cells = features::group_sizes(comm, labels, types);
  double total = 0;
  for (const Index count : cells) total += std::sqrt(count);
  std::vector<float> weights(types);
  std::ranges::transform(cells, weights.begin(),
                         [&](double count) { return 1 / (std::sqrt(count) * total); });
  return weights;
}

Embedding embed(Device& device, const Reference& reference, const Priors& priors,
                const ModelOptions& options, parallel::Log& log) {
  const parallel::Comm& comm = device.comm();
  const Index types = reference.types.size();
  const Stage reading(log, "reading the reference");
  features::Survey survey =
      features::survey_cells(device, reference.cells, reference.labels, types, log);
  Embedding embedding{
      {.method = options.method, .genes = reference.genes, .types = reference.types},
      std::move(survey.keys)};
  Model& model = embedding.model;
  model.pairs = priors.pairs;
  const Stage marking(log, "markers");
  model.markers = markers::find_markers(comm, survey.statistics, options.markers, options.seed);

  const Stage sampling(log, "reading the reference");
  const std::vector<Index> rows = features::stratified_sample(
      comm, reference.labels, types, embedding.keys, sample_size(options, types));
  model.sample = {read_rows(comm, reference.cells, rows),
                  compute::select_rows(reference.labels, rows),
                  compute::select_rows(reference.batches, rows)};

  const Stage fitting(log, "genes and components");
  const compute::SparseArray sample = lend(device, model.sample.cells);
  const std::vector<float> relevance = features::gene_relevance(survey.statistics);
  model.profile =
      features::fit_profile_genes(device, relevance, sample, model.sample.labels, types);
  if (model.profile.scale.empty())
    throw InputError("--reference", "no gene differs between its types");
  log.note(fmt::format("training on {} cells of {} types, with {} of {} genes chosen",
                       comm.sum(reference.cells.count()), types, model.profile.scale.size(),
                       relevance.size()));
  const Matrix scales = scales_by_batch(device, model, count_batches(comm, reference.batches));
  const compute::SparseRows profiles = download(
      device, features::to_profiles(device, sample, model.profile, scales, model.sample.batches));
  fit_profile_space(device, profiles, survey.statistics.cells, component_count(options, types),
                    model);

  const Stage scoring(log, "gene sets");
  if (options.uses_network() && options.channels != "none")
    model.channels =
        choose_channels(device, model, priors, survey.statistics, relevance, options, log);
  survey.statistics = {};
  const ChannelSpace channels =
      fit_channels(device, model, model.sample.cells, compute::select_rows(embedding.keys, rows));

  const Stage projecting(log, "projecting the reference");
  const Matrix half_centroids = project_cells(device, reference, scales, channels, embedding, log);
  std::vector<std::int32_t> halves(rows.size());
  std::ranges::transform(rows, halves.begin(),
                         [&](Index row) { return half_of(embedding.keys[row]); });
  model.discriminant.sharpness = held_out_sharpness(device, model.discriminant, half_centroids,
                                                    profiles, model.sample.labels, halves);
  return embedding;
}

}  // namespace priorgraph::annotate
