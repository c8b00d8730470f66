#include "embedding.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include <fmt/core.h>

#include "batch_levels.hpp"
#include "channel_sets.hpp"
#include "encoding.hpp"
#include "priorgraph/annotate/alignment.hpp"
#include "priorgraph/annotate/train.hpp"
#include "priorgraph/compute/linear_algebra.hpp"
#include "priorgraph/compute/rows.hpp"
#include "priorgraph/features/gene_choice.hpp"
#include "priorgraph/features/sampling.hpp"
#include "priorgraph/parallel/error.hpp"
#include "priorgraph/parallel/threads.hpp"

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
Matrix project_cells(Device& device, const Reference& reference, const Encoder& encoder,
                     const Matrix& levels, const std::vector<features::Projection>& channels,
                     Embedding& embedding, parallel::Log& log) {
  Model& model = embedding.model;
  const Index types = model.types.size();
  std::vector<Index> rows(reference.cells.count());
  std::iota(rows.begin(), rows.end(), 0);
  std::vector<std::int32_t> half_types = reference.labels;
  for (const Index row : rows) half_types[row] += half_of(embedding.keys[row]) * types;
  features::GroupMeans centroids(types, model.axes.rows);
  features::GroupMeans half_centroids(2 * types, model.axes.rows);
  ChannelCoordinates coordinates(channels, std::ssize(rows));
  const bool projects = model.method == "graph";
  embedding.components = Matrix(std::ssize(rows), projects ? model.axes.columns : 0);
  encoder.for_each_block(rows, log, [&](Index first, const Encoded& block) {
    const compute::SparseRows profiles =
        levelled(block.profiles, std::span(reference.batches).subspan(first), levels);
    parallel::for_each(2, [&](Index task) {
      if (task == 0) centroids.add(profiles, std::span(reference.labels).subspan(first));
      if (task == 1) half_centroids.add(profiles, std::span(half_types).subspan(first));
    });
    if (projects) set_rows(embedding.components, first, multiply(device, profiles, model.axes));
    coordinates.set_rows(device, first, block.ranks);
  });
  embedding.channels = coordinates.take();
  model.discriminant.centroids = std::move(centroids).over_all_ranks(device.comm());
  const Matrix centre = Matrix::of(1, model.axes.rows, model.discriminant.centre());
  compute::subtract_from_rows(embedding.components, multiply(device, centre, model.axes).values);
  return std::move(half_centroids).over_all_ranks(device.comm());
}

}  // namespace

std::vector<float> type_weights(const parallel::Comm& comm, std::span<const std::int32_t> labels,
                                Index types) {
  std::vector<double> cells(types);
  for (const std::int32_t label : labels) ++cells[label];
  comm.sum_each<double>(cells);
  double total = 0;
  for (const double count : cells) total += std::sqrt(count);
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
      features::survey_cells(comm, reference.cells, reference.labels, types, log);
  Embedding embedding{
      {.method = options.method, .genes = reference.genes, .types = reference.types},
      std::move(survey.keys)};
  Model& model = embedding.model;
  model.pairs = priors.pairs;
  const std::vector<Index> rows = features::stratified_sample(
      comm, reference.labels, types, embedding.keys, sample_size(options, types));
  model.sample = {read_rows(comm, reference.cells, rows),
                  compute::select_rows(reference.labels, rows),
                  compute::select_rows(reference.batches, rows)};

  const Stage marking(log, "markers");
  model.markers = markers::find_markers(comm, survey.statistics, options.markers, options.seed);

  const Stage fitting(log, "genes and components");
  const std::vector<float> relevance = features::gene_relevance(survey.statistics);
  model.profile =
      features::fit_profile_genes(comm, relevance, model.sample.cells, model.sample.labels, types);
  if (model.profile.scale.empty())
    throw InputError("--reference", "no gene differs between its types");
  log.note(fmt::format("training on {} cells of {} types, with {} of {} genes chosen",
                       comm.sum(reference.cells.count()), types, model.profile.scale.size(),
                       relevance.size()));
  const bool has_channels = options.uses_network() && options.channels != "none";
  const Encoder encoder(device, reference.cells, model.profile, has_channels, model.sample.cells,
                        rows);
  const Matrix levels =
      fit_batch_levels(device, encoder.sample().profiles, model.sample.labels, types,
                       model.sample.batches, count_batches(comm, reference.batches));
  const compute::SparseRows profiles =
      levelled(encoder.sample().profiles, model.sample.batches, levels);
  fit_profile_space(device, profiles, survey.statistics.cells, component_count(options, types),
                    model);

  const Stage scoring(log, "gene sets");
  if (has_channels)
    model.channels =
        choose_channels(device, model, priors, survey.statistics, relevance, options, log);
  survey.statistics = {};
  const auto channels = fit_channels(device, model, encoder.sample().ranks,
                                     compute::select_rows(embedding.keys, rows));

  const Stage projecting(log, "projecting the reference");
  Matrix half_centroids =
      project_cells(device, reference, encoder, levels, channels, embedding, log);
  std::vector<std::int32_t> halves(rows.size());
  std::ranges::transform(rows, halves.begin(),
                         [&](Index row) { return half_of(embedding.keys[row]); });
  model.discriminant.sharpness = held_out_sharpness(device, model.discriminant, half_centroids,
                                                    profiles, model.sample.labels, halves);
  return embedding;
}

}  // namespace priorgraph::annotate
