#include "priorgraph/annotate/train.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "embedding.hpp"
#include "encoding.hpp"
#include "marker_methods.hpp"
#include "priorgraph/compute/linear_algebra.hpp"
#include "priorgraph/compute/rows.hpp"
#include "priorgraph/graph/saved_graphs.hpp"

namespace priorgraph::annotate {
namespace {

using compute::Device;
using compute::Matrix;
using Stage = parallel::Log::Stage;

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
  return options.components > 0 ? options.components : (types <= 36 ? 46 : 62);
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
