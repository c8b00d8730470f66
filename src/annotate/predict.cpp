#include "priorgraph/annotate/predict.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include <fmt/core.h>

#include "batch_levels.hpp"
#include "marker_methods.hpp"
#include "novelty.hpp"
#include "priorgraph/annotate/train.hpp"
#include "priorgraph/compute/linear_algebra.hpp"
#include "priorgraph/compute/rows.hpp"
#include "priorgraph/features/sampling.hpp"
#include "priorgraph/parallel/threads.hpp"

namespace priorgraph::annotate {
namespace {

using compute::Device;
using compute::Matrix;
using Stage = parallel::Log::Stage;

// No reference is right about every cell, so no call is surer than this.
constexpr float kMostConfidence = 0.98F;

// What one part of the query yields; a row for each of its cells on this rank.
struct PartResult {
  Matrix probabilities;
  Matrix evidence;
  Matrix embedding;
};

// Sets each cell's key, and returns its batch, or -1 if it has none of the profile genes.
std::vector<std::int32_t> scan(Device& device, const Model& model, const features::Cells& query,
                               std::span<const std::int32_t> batches,
                               std::vector<compute::Key>& keys, parallel::Log& log) {
  std::vector<std::int32_t> groups(batches.begin(), batches.end());
  device.comm().agree([&] {
    query.for_each_block(device, [&](Index first, const compute::SparseView& block) {
      std::ranges::copy(features::cell_keys(device, block), keys.begin() + first);
      const std::vector<Index> counts = features::count_profile_genes(device, block, model.profile);
      for (Index i = 0; i < block.rows; ++i) {
        if (counts[i] == 0) groups[first + i] = -1;
      }
      log.progress(first + block.rows, query.count());
    });
  });
  return groups;
}

// Runs of cells are dealt out by their place in the file, so that each part is a fair sample of
// it, can be read quickly, and is the same at any number of ranks.
std::vector<std::vector<Index>> split_into_parts(const parallel::Comm& comm,
                                                 std::span<const std::int32_t> groups,
                                                 Index part_cells) {
  constexpr Index kRunLength = 256;
  const Index usable = std::ranges::count_if(groups, [](std::int32_t group) { return group >= 0; });
  const std::vector<Index> offsets = comm.offsets_of(usable);
  std::vector<std::vector<Index>> parts((offsets.back() + part_cells - 1) / part_cells);
  Index number = offsets[comm.rank()];
  for (Index row = 0; row < std::ssize(groups); ++row) {
    if (groups[row] >= 0) parts[number++ / kRunLength % parts.size()].push_back(row);
  }
  return parts;
}

std::int32_t largest(std::span<const float> values) {
  return static_cast<std::int32_t>(std::ranges::max_element(values) - values.begin());
}

// A classifier and the discriminant, as a product of experts.
Matrix combine(const Matrix& probabilities, Matrix scores, const Discriminant& discriminant,
               const ModelOptions& options) {
  const float weight = options.discriminant_weight * discriminant.closeness();
  // Where held-out cells barely tell the types apart, both experts have learned mostly noise. Even
  // noise shows some sharpness, as the genes were chosen on both halves of the reference.
  constexpr float kOfNoise = 0.05F;
  constexpr float kOfDistinctTypes = 0.45F;
  const float temper =
      std::clamp((discriminant.sharpness - kOfNoise) / (kOfDistinctTypes - kOfNoise), 0.01F, 1.F);
  parallel::for_blocks(std::ssize(scores.values), 1 << 14, [&](Range range) {
    for (Index i = range.begin; i < range.end; ++i) {
      scores.values[i] =
          temper * (weight * scores.values[i] + std::log(probabilities.values[i] + 1e-4F));
    }
  });
  compute::softmax_rows(scores);
  return scores;
}

class PartPredictor {
 public:
  Device& device;
  const Model& model;
  const features::Cells& query;
  const QuerySpace& space;
  const ModelOptions& options;
  parallel::Log& log;

  PartResult operator()(std::span<const Index> rows, std::span<const std::int32_t> batches,
                        std::span<const compute::Key> keys) const {
    const Stage projecting(log, "projecting the query");
    const features::Cells cells = query.subset(rows);
    QueryCoordinates coordinates = project_query(device, model, space, cells, batches, log);
    graph::GraphOptions graph_options = options.graph;
    if (!options.uses_network()) graph_options.walks.walks = 0;
    graph::CellGraphs graphs = graph::build_cell_graphs(
        device, coordinates.own, std::move(coordinates.channels), keys, graph_options, log);

    const Stage predicting(log, "prediction");
    const Smoother smoother(device, graphs.placement, graphs.nearest.value());
    PartResult result{.embedding = network_input(std::move(coordinates.reference))};
    if (options.uses_network()) {
      learn::Outputs network = learn::predict(
          device, model.network, learn::to_branches(device, std::move(graphs)), result.embedding);
      result.probabilities =
          compute::blend(std::move(network.graph), network.own, options.own_share);
    } else {
      result.probabilities = marker_probabilities(device, model, cells, options, log);
    }
    Matrix consensus =
        combine(result.probabilities, std::move(coordinates.scores), model.discriminant, options);
    // The graph has too few components to keep close relatives apart.
    const float smoothing = options.smoothing / std::pow(model.discriminant.closeness(), 2.F);
    const Matrix neighbours = smoother.mutual(consensus);
    consensus = compute::blend(std::move(consensus), neighbours, smoothing);
    // The other methods keep their own calls, but one scale of novelty serves all three.
    if (options.uses_network()) result.probabilities = consensus;

    std::vector<std::int32_t> best(rows.size());
    std::vector<float> confidence(rows.size());
    for (Index i = 0; i < std::ssize(rows); ++i) {
      best[i] = largest(consensus.row(i));
      confidence[i] = consensus(i, best[i]);
    }
    result.evidence =
        gather_evidence(device, model, space, coordinates, smoother, best, confidence);
    return result;
  }
};

void set_call(const Types& types, Index cell, std::span<const float> shares,
              Annotations& annotations) {
  const auto probability = [&](Index type) {
    return std::lerp(1.F / types.size(), shares[type], kMostConfidence);
  };
  const std::int32_t best = annotations.best[cell] = largest(shares);
  annotations.confidence[cell] = probability(best);
  float coarse = 0;
  for (Index type = 0; type < std::ssize(types.coarse_of_type); ++type) {
    if (types.coarse_of_type[type] == types.coarse_of_type[best]) coarse += probability(type);
  }
  annotations.coarse_confidence[cell] = std::min(coarse, 1.F);
  for (Index type = 0; type < annotations.probabilities.columns; ++type)
    annotations.probabilities(cell, type) = probability(type);
}

// Empty cells say nothing, so they get the reference's proportions.
void call_empty_cells(const Types& types, std::span<const std::int32_t> groups,
                      Annotations& annotations) {
  std::vector<float> shares(types.cells.begin(), types.cells.end());
  const float total = std::accumulate(shares.begin(), shares.end(), 0.F);
  for (float& share : shares) share /= total;
  for (Index cell = 0; cell < std::ssize(groups); ++cell) {
    if (groups[cell] < 0) set_call(types, cell, shares, annotations);
  }
}

PartResult predict_or_resume(const std::string& stage_name, Index cells,
                             const std::function<PartResult()>& predict,
                             io::Checkpoints& checkpoints, parallel::Log& log) {
  if (auto saved = checkpoints.find(stage_name)) {
    log.note("resuming after " + stage_name + " of the query");
    return {saved->get_rows<float>("probabilities", cells),
            saved->get_rows<float>("evidence", cells), saved->get_rows<float>("embedding", cells)};
  }
  PartResult result = predict();
  checkpoints.offer(stage_name, [&](io::SavedStage& stage) {
    stage.put_rows("probabilities", result.probabilities);
    stage.put_rows("evidence", result.evidence);
    stage.put_rows("embedding", result.embedding);
  });
  return result;
}

}  // namespace

Annotations predict(Device& device, const Model& model, const features::Cells& query,
                    std::span<const std::int32_t> batches, const ModelOptions& options,
                    const QueryOptions& query_options, io::Checkpoints& checkpoints,
                    parallel::Log& log) {
  const parallel::Comm& comm = device.comm();
  const Index cells = query.count();
  Annotations annotations{
      .best = std::vector<std::int32_t>(cells),
      .confidence = std::vector<float>(cells),
      .coarse_confidence = std::vector<float>(cells),
      .novelty = std::vector<float>(cells),
      .probabilities = Matrix(cells, query_options.keep_probabilities ? model.types.size() : 0),
      .embedding = Matrix(cells, model.axes.columns),
      .keys = std::vector<compute::Key>(cells),
      .unknown_threshold = query_options.unknown_threshold};
  const Stage reading(log, "reading the query");
  const std::vector<std::int32_t> groups =
      scan(device, model, query, batches, annotations.keys, log);
  if (const Index empty = comm.sum<Index>(std::ranges::count(groups, -1)); empty > 0) {
    log.warn(
        fmt::format("{} query cells express none of the chosen genes, and are Unknown", empty));
  }
  const auto parts = split_into_parts(comm, groups, query_options.graph_cells);
  Matrix evidence(cells, kEvidenceColumns);
  std::vector<Index> sample;
  if (!parts.empty()) {
    const Index batch_count = count_batches(comm, batches);
    const Index sample_cells = std::max(sample_size({}, model.types.size()), 200 * batch_count);
    sample = features::stratified_sample(comm, groups, batch_count, annotations.keys, sample_cells);
    const Stage aligning(log, "alignment");
    const QuerySpace space = fit_query_space(
        device, model, read_rows(comm, query, sample), compute::select_rows(groups, sample),
        compute::select_rows(annotations.keys, sample), batch_count, !query_options.no_alignment);
    const PartPredictor predictor{device, model, query, space, options, log};
    for (std::size_t part = 0; part < parts.size(); ++part) {
      const std::vector<Index>& rows = parts[part];
      const PartResult result = predict_or_resume(
          fmt::format("part-{}", part + 1), std::ssize(rows),
          [&] {
            return predictor(rows, compute::select_rows(groups, rows),
                             compute::select_rows(annotations.keys, rows));
          },
          checkpoints, log);
      for (Index i = 0; i < std::ssize(rows); ++i) {
        set_call(model.types, rows[i], result.probabilities.row(i), annotations);
        std::ranges::copy(result.evidence.row(i), evidence.row(rows[i]).begin());
        std::ranges::copy(result.embedding.row(i), annotations.embedding.row(rows[i]).begin());
      }
    }
  }
  annotations.novelty = novelty_scores(comm, evidence, groups, sample);
  call_empty_cells(model.types, groups, annotations);
  return annotations;
}

}  // namespace priorgraph::annotate
