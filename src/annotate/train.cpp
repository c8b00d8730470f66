#include "priorgraph/annotate/train.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include <fmt/core.h>

#include "channel_sets.hpp"
#include "encoding.hpp"
#include "marker_methods.hpp"
#include "priorgraph/annotate/alignment.hpp"
#include "priorgraph/compute/linear_algebra.hpp"
#include "priorgraph/compute/rows.hpp"
#include "priorgraph/features/gene_choice.hpp"
#include "priorgraph/features/sampling.hpp"
#include "priorgraph/graph/saved_graphs.hpp"
#include "priorgraph/parallel/error.hpp"

namespace priorgraph::annotate {
namespace {

using compute::Device;
using compute::Matrix;
using Stage = parallel::Log::Stage;

// A model that lacks only its classifier, and the coordinates of this rank's cells.
struct Embedding {
  Model model;
  std::vector<compute::Key> keys;
  Matrix components;
  std::vector<Matrix> channels;
};

// A cell's weight by type: the inverse root of the type's size, so that all cells sum to 1.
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

std::vector<float> centre_of(const Discriminant& discriminant) {
  return compute::column_means(parallel::Comm::self(), discriminant.centroids);
}

void fit_profile_space(Device& device, const compute::SparseRows& profiles, Index components,
                       Model& model) {
  const std::vector<std::int32_t>& labels = model.sample.labels;
  const std::vector<float> weights = type_weights(device.comm(), labels, model.types.size());
  model.discriminant = fit_discriminant(device, profiles, labels, weights);
  const Matrix centres =
      origins_at(Matrix(model.types.size(), profiles.columns), centre_of(model.discriminant));
  model.axes =
      features::components_about(device, profiles, labels, centres, weights, components).loadings;
}

// The second pass: every cell's coordinates, and centroids from all cells, not just the sample.
void project_cells(Device& device, const Reference& reference, const Encoder& encoder,
                   const std::vector<features::Projection>& channels, Embedding& embedding,
                   parallel::Log& log) {
  Model& model = embedding.model;
  std::vector<Index> rows(reference.cells.count());
  std::iota(rows.begin(), rows.end(), 0);
  const Index types = model.types.size();
  features::GroupMeans centroids(types, model.axes.rows);
  features::GroupMeans half_centroids(2 * types, model.axes.rows);
  std::vector<std::int32_t> halves(rows.size());
  std::vector<std::int32_t> half_types(rows.size());
  for (const Index row : rows) {
    halves[row] = static_cast<std::int32_t>(embedding.keys[row] & 1);
    half_types[row] = halves[row] * types + reference.labels[row];
  }
  ChannelCoordinates coordinates(channels, std::ssize(rows));
  const bool projects = model.method == "graph";
  embedding.components = Matrix(std::ssize(rows), projects ? model.axes.columns : 0);
  encoder.for_each_block(rows, log, [&](Index first, const Encoded& block) {
    centroids.add(block.profiles, std::span(reference.labels).subspan(first));
    half_centroids.add(block.profiles, std::span(half_types).subspan(first));
    if (projects)
      set_rows(embedding.components, first, multiply(device, block.profiles, model.axes));
    coordinates.set_rows(device, first, block.ranks);
  });
  embedding.channels = coordinates.take();
  model.discriminant.centroids = std::move(centroids).over_all_ranks(device.comm());
  model.discriminant.sharpness = held_out_sharpness(
      device, model.discriminant, std::move(half_centroids).over_all_ranks(device.comm()),
      encoder.sample().profiles, model.sample.labels,
      compute::select_rows(halves, encoder.sample_rows()));
  const Matrix centre = Matrix::of(1, model.axes.rows, centre_of(model.discriminant));
  compute::subtract_from_rows(embedding.components, multiply(device, centre, model.axes).values);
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
  fit_profile_space(device, encoder.sample().profiles, component_count(options, types), model);

  const Stage scoring(log, "gene sets");
  if (has_channels)
    model.channels =
        choose_channels(device, model, priors, survey.statistics, relevance, options, log);
  survey.statistics = {};
  const auto channels = fit_channels(device, model, encoder.sample().ranks,
                                     compute::select_rows(embedding.keys, rows));

  const Stage projecting(log, "projecting the reference");
  project_cells(device, reference, encoder, channels, embedding, log);
  return embedding;
}

Embedding embed_or_resume(Device& device, const Reference& reference, const Priors& priors,
                          const ModelOptions& options, io::Checkpoints& checkpoints,
                          parallel::Log& log) {
  const auto channel_name = [](std::size_t number) { return "channel" + std::to_string(number); };
  if (auto saved = checkpoints.find("coordinates")) {
    log.note("resuming from the saved coordinates");
    const Index cells = reference.cells.count();
    const std::vector<Index> keys = saved->get_rows<Index>("keys", cells).values;
    Embedding embedding{get_model(device.comm(), saved->shared()),
                        {keys.begin(), keys.end()},
                        saved->get_rows<float>("components", cells)};
    for (std::size_t i = 0; i < embedding.model.channels.size(); ++i) {
      embedding.channels.push_back(saved->get_rows<float>(channel_name(i), cells));
    }
    return embedding;
  }
  Embedding embedding = embed(device, reference, priors, options, log);
  checkpoints.offer("coordinates", [&](io::SavedStage& stage) {
    put_model(device.comm(), stage.shared(), embedding.model);
    stage.put_rows("keys",
                   compute::Dense<Index>::column({embedding.keys.begin(), embedding.keys.end()}));
    stage.put_rows("components", embedding.components);
    for (std::size_t i = 0; i < embedding.channels.size(); ++i)
      stage.put_rows(channel_name(i), embedding.channels[i]);
  });
  return embedding;
}

graph::CellGraphs link_or_resume(Device& device, Embedding& embedding, const ModelOptions& options,
                                 io::Checkpoints& checkpoints, parallel::Log& log) {
  std::vector<Matrix> channels = std::move(embedding.channels);
  if (auto saved = checkpoints.find("graphs")) {
    log.note("resuming from the saved graphs");
    return graph::get_graphs(device.comm(), *saved, embedding.keys);
  }
  Matrix expression = column_range(embedding.components,
                                   {0, std::min(kGraphComponents, embedding.components.columns)});
  compute::subtract_from_rows(expression, compute::column_means(device.comm(), expression));
  graph::CellGraphs graphs = graph::build_cell_graphs(
      device, std::move(expression), std::move(channels), embedding.keys, options.graph, log);
  checkpoints.offer("graphs", [&](io::SavedStage& stage) { graph::put_graphs(stage, graphs); });
  return graphs;
}

learn::TrainingState run_epochs(learn::Trainer& trainer, io::Checkpoints& checkpoints,
                                parallel::Log& log) {
  if (auto saved = checkpoints.find("epoch")) {
    const io::Parts& parts = saved->shared();
    trainer.restore({{{}, parts.get<std::vector<float>>("weights")},
                     parts.get<std::vector<float>>("mean"),
                     parts.get<std::vector<float>>("square"),
                     get_losses(parts)});
    log.note(fmt::format("resuming after epoch {}", trainer.epochs_done()));
  }
  while (trainer.epochs_done() < trainer.epochs()) {
    trainer.run_epoch();
    log.progress(trainer.epochs_done(), trainer.epochs());
    checkpoints.offer("epoch", [&](io::SavedStage& stage) {
      const learn::TrainingState state = trainer.state();
      stage.shared().put("weights", state.network.weights);
      stage.shared().put("mean", state.adam_mean);
      stage.shared().put("square", state.adam_square);
      put_losses(stage.shared(), state.history);
    });
  }
  return trainer.state();
}

// Each type's share of the loss falls with their number, and the decay must fall with it.
learn::TrainingOptions for_types(learn::TrainingOptions options, Index types) {
  options.weight_decay *= std::min(1.F, 10 / static_cast<float>(types));
  return options;
}

void train_network(Device& device, const Reference& reference, Embedding& embedding,
                   const ModelOptions& options, io::Checkpoints& checkpoints, parallel::Log& log) {
  graph::CellGraphs graphs = link_or_resume(device, embedding, options, checkpoints, log);
  const Stage training(log, "training");
  const std::vector<float> weights =
      type_weights(device.comm(), reference.labels, reference.types.size());
  learn::Targets targets{.labels = reference.labels, .weights = Matrix(reference.cells.count(), 1)};
  std::ranges::transform(reference.labels, targets.weights.values.begin(),
                         [&](auto label) { return weights[label]; });
  learn::Trainer trainer(device, std::move(graphs), network_input(std::move(embedding.components)),
                         targets, learn::Head::kClassify, reference.types.size(),
                         for_types(options.training, reference.types.size()));
  learn::TrainingState state = run_epochs(trainer, checkpoints, log);
  embedding.model.network = std::move(state.network);
  embedding.model.losses = std::move(state.history);
}

}  // namespace

Index sample_size(const ModelOptions& options, Index types) {
  return options.sample_cells > 0 ? options.sample_cells : std::max<Index>(4000, 40 * types);
}

Index component_count(const ModelOptions& options, Index types) {
  return options.components > 0 ? options.components : std::clamp<Index>(types + 10, 46, 110);
}

Model train(Device& device, const Reference& reference, const Priors& priors,
            const ModelOptions& options, io::Checkpoints& checkpoints, parallel::Log& log) {
  if (auto saved = checkpoints.find("model")) {
    log.note("resuming from the saved model");
    return get_model(device.comm(), saved->shared());
  }
  Embedding embedding = embed_or_resume(device, reference, priors, options, checkpoints, log);
  if (options.uses_network()) {
    train_network(device, reference, embedding, options, checkpoints, log);
  } else {
    const Stage training(log, "training");
    embedding.model.classifier =
        fit_marker_classifier(device, embedding.model, reference, embedding.keys, options);
  }
  checkpoints.offer("model", [&](io::SavedStage& stage) {
    put_model(device.comm(), stage.shared(), embedding.model);
  });
  return std::move(embedding.model);
}

}  // namespace priorgraph::annotate
