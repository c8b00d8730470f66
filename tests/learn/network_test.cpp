#include <algorithm>

#include "priorgraph/compute/rows.hpp"
#include "priorgraph/learn/trainer.hpp"
#include "support/numbers.hpp"
#include "support/support.hpp"

namespace priorgraph::learn {
namespace {

using compute::Device;
using compute::Matrix;
using testing::naive_product;
using testing::near;
using testing::random_matrix;
using testing::rows_of;
using testing::world;

constexpr Index kTypes = 3;

// This rank's share of three simulated blobs, in which every fifth cell is masked.
struct Problem {
  Matrix features;
  Targets targets;
  graph::CellGraphs graphs;
};

Problem make_problem(Device& device, Index cells, Head head, int walks = 12) {
  const Range mine = device.comm().share(cells);
  Matrix features = rows_of(random_matrix(cells, 5, 1), mine);
  Targets targets{.weights = Matrix(mine.size(), head == Head::kClassify ? 1 : kTypes)};
  if (head == Head::kRegress) targets.values = rows_of(random_matrix(cells, kTypes, 2), mine);
  std::vector<compute::Key> keys;
  for (Index i = 0; i < mine.size(); ++i) {
    const Index cell = mine.begin + i;
    keys.push_back(compute::mix(cell));
    features(i, cell % kTypes) += 2.5F;
    targets.labels.push_back(cell % kTypes);
    std::ranges::fill(targets.weights.row(i), cell % 5 == 0 ? 0 : 1 + cell % 2);
  }
  parallel::Log log;
  const std::vector channels{rows_of(random_matrix(cells, 3, 3), mine),
                             rows_of(random_matrix(cells, 3, 4), mine)};
  auto graphs = graph::build_cell_graphs(device, features, channels, keys, {.walks = {walks}}, log);
  return {std::move(features), std::move(targets), std::move(graphs)};
}

Network train(Device& device, const Problem& problem, const TrainingOptions& options) {
  Trainer trainer(device, problem.graphs, problem.features, problem.targets, Head::kClassify,
                  kTypes, options);
  while (trainer.epochs_done() < trainer.epochs()) trainer.run_epoch();
  return trainer.state().network;
}

Matrix as_matrix(compute::In view) {
  Matrix matrix(view.rows, view.columns);
  std::copy_n(view.data, matrix.values.size(), matrix.values.begin());
  return matrix;
}

Matrix relu(Matrix matrix) {
  for (float& value : matrix.values) value = std::max(value, 0.F);
  return matrix;
}

class Learn : public ::testing::Test {
 protected:
  std::unique_ptr<Device> device_ = open_device(world(), compute::DeviceChoice::kAuto);
  std::unique_ptr<Device> alone_ = open_device(parallel::Comm::self(), compute::DeviceChoice::kCpu);
};

TEST_F(Learn, PredictionMatchesDenseLayers) {
  const Network network = initial_network({Head::kRegress, 5, 6, 4, kTypes, 2}, 1);
  const Layers layers(network.shape, network.weights.data());
  Problem whole = make_problem(*alone_, 30, Head::kRegress);
  const Matrix inputs = as_matrix(place_features(*alone_, whole.graphs.placement, whole.features));
  Matrix expected(30, kTypes);
  Index branch = 0;
  for (const graph::Graph& graph : take_branch_graphs(whole.graphs)) {
    const Matrix g = to_dense(graph::normalised(graph).rows);
    const Matrix h = relu(naive_product(naive_product(g, inputs), as_matrix(layers.first)));
    const Matrix e = relu(naive_product(naive_product(g, h), as_matrix(layers.second[branch / 2])));
    const Matrix z = naive_product(e, as_matrix(layers.head[branch++ / 2]));
    for (Index i = 0; i < 30 * kTypes; ++i) expected.values[i] += z.values[i] / 2;
  }
  const Problem shared = make_problem(*device_, 30, Head::kRegress);
  const Outputs outputs =
      predict(*device_, network, to_branches(*device_, shared.graphs), shared.features);
  EXPECT_TRUE(near(gather_rows(world(), outputs.graph), whole.graphs.placement.to_cells(expected)));
}

TEST_F(Learn, GradientsMatchFiniteDifferencesForEachTerm) {
  struct Case {
    Head head;
    int walks;
    LossOptions loss;
  };
  for (const Case& trial :
       {Case{Head::kClassify, 0, {1, 0}}, Case{Head::kClassify, 12, {1, 20}},
        Case{Head::kClassify, 12, {0, 0}}, Case{Head::kRegress, 12, {0.5, 1}}}) {
    const Problem problem = make_problem(*device_, 40, trial.head, trial.walks);
    const Batch batch =
        make_batches(*device_, problem.graphs, problem.features, problem.targets, 1)[0];
    const NetworkShape shape{trial.head, 5, 4, 3, kTypes, 2};
    Objective objective(*device_, shape, trial.loss, batch.inputs.rows, std::ssize(batch.graphs));
    const auto gradient = compute::zeros(*device_, 1, shape.weight_count());
    std::vector<float> weights = initial_network(shape, 2).weights;
    const auto loss = [&] {
      objective.evaluate(batch, lend(*device_, weights), gradient, 7);
      return objective.loss().total();
    };
    loss();
    const std::vector<float> analytic = download(*device_, gradient).values;
    double error = 0;
    double size = 0;
    for (std::size_t i = 0; i < weights.size(); ++i) {
      constexpr float kStep = 5e-4F;
      const float kept = std::exchange(weights[i], weights[i] + kStep);
      const double above = loss();
      weights[i] = kept - kStep;
      error += std::pow((above - loss()) / (2 * kStep) - analytic[i], 2);
      size += std::pow(analytic[i], 2);
      weights[i] = kept;
    }
    EXPECT_GT(size, 1e-5);
    EXPECT_LT(std::sqrt(error / size), 0.01);
  }
}

TEST_F(Learn, BatchedTrainingLabelsMaskedCellsAndIgnoresTheRankCount) {
  const TrainingOptions options{.steps = 60, .batch_cells = 256};
  const Problem problem = make_problem(*device_, 800, Head::kClassify);
  const Network network = train(*device_, problem, options);
  const Branches branches = to_branches(*device_, problem.graphs);
  const Outputs outputs = predict(*device_, network, branches, problem.features);
  Index right = 0;
  for (Index i = 0; i < outputs.graph.rows; ++i)
    right += outputs.graph(i, problem.targets.labels[i]) > 0.5;
  EXPECT_GT(world().sum(right), 780);
  const Network serial = train(*alone_, make_problem(*alone_, 800, Head::kClassify), options);
  EXPECT_TRUE(
      near(predict(*device_, serial, branches, problem.features).graph, outputs.graph, 5e-3F));
}

TEST_F(Learn, RestoredTrainingEndsWhereUnbrokenTrainingDoes) {
  const Problem problem = make_problem(*device_, 50, Head::kClassify);
  const TrainingOptions options{.steps = 6};
  Trainer first(*device_, problem.graphs, problem.features, problem.targets, Head::kClassify,
                kTypes, options);
  Trainer second(*device_, problem.graphs, problem.features, problem.targets, Head::kClassify,
                 kTypes, options);
  first.run_epoch();
  first.run_epoch();
  second.restore(first.state());
  while (second.epochs_done() < second.epochs()) second.run_epoch();
  EXPECT_EQ(second.state().network.weights, train(*device_, problem, options).weights);
}

}  // namespace
}  // namespace priorgraph::learn
