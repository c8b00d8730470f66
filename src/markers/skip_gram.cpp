#include "priorgraph/markers/skip_gram.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "priorgraph/compute/array.hpp"
#include "priorgraph/compute/linear_algebra.hpp"
#include "priorgraph/compute/random.hpp"
#include "priorgraph/parallel/threads.hpp"

namespace priorgraph::markers {
namespace {

using compute::Matrix;

constexpr Index kBlockRows = 512;
// How far a vector of length 1 moves in one step, at first.
constexpr float kStepLength = 0.8F;
constexpr float kMeanMemory = 0.6F;
constexpr float kSquareMemory = 0.8F;

compute::Out view_of(Matrix& matrix) {
  return {matrix.values.data(), matrix.rows, matrix.columns, matrix.columns};
}

// The expected negative samples of a node and a context are the product of their entries here.
struct Negatives {
  std::vector<float> of_node;
  std::vector<float> of_context;
  // The odds of a negative sample against an observed pair, for an average node.
  std::vector<float> odds;
};

Negatives expected_negatives(const Matrix& counts, float per_pair) {
  Negatives negatives{std::vector<float>(counts.rows)};
  // From 1, for a context that never occurs.
  std::vector<double> seen(counts.columns, 1);
  for (Index node = 0; node < counts.rows; ++node) {
    for (Index context = 0; context < counts.columns; ++context) {
      negatives.of_node[node] += per_pair * counts(node, context);
      seen[context] += counts(node, context);
    }
  }
  const auto damped = [](double count) { return std::pow(count, 0.75); };
  const double all_seen = std::reduce(seen.begin(), seen.end());
  const double all_damped =
      std::transform_reduce(seen.begin(), seen.end(), 0.0, std::plus{}, damped);
  for (const double count : seen) {
    negatives.of_context.push_back(damped(count) / all_damped);
    negatives.odds.push_back(per_pair * negatives.of_context.back() * all_seen / count);
  }
  return negatives;
}

// Replaces inner products by the loss's gradient with respect to them.
PRIORGRAPH_VECTORISED
void differentiate(const Matrix& counts, const Negatives& negatives, Range nodes,
                   Matrix& products) {
  const Index contexts = counts.columns;
  const float* const shares = negatives.of_context.data();
  const float* const odds = negatives.odds.data();
  for (Index node = nodes.begin; node < nodes.end; ++node) {
    const float* const seen = counts.values.data() + node * contexts;
    float* const product = products.values.data() + node * contexts;
    const float drawn = negatives.of_node[node];
#pragma omp simd
    for (Index j = 0; j < contexts; ++j) {
      product[j] =
          (seen[j] + drawn * shares[j]) / (1 + odds[j] * expf(fminf(-product[j], 30))) - seen[j];
    }
  }
}

// Vectors with the state of Adam. A whole row shares one step size, so no axis is special.
struct Trained {
  explicit Trained(Matrix start)
      : vectors(std::move(start)),
        gradient(vectors.rows, vectors.columns),
        mean(vectors.rows, vectors.columns),
        squares(vectors.rows) {}

  Matrix vectors;
  Matrix gradient;
  Matrix mean;
  std::vector<float> squares;
};

PRIORGRAPH_VECTORISED
void descend(Trained& trained, Range rows, float decay, float length) {
  const Index width = trained.vectors.columns;
  for (Index row = rows.begin; row < rows.end; ++row) {
    float* const vector = trained.vectors.values.data() + row * width;
    float* const mean = trained.mean.values.data() + row * width;
    const float* const gradient = trained.gradient.values.data() + row * width;
    float square = 0;
#pragma omp simd reduction(+ : square)
    for (Index j = 0; j < width; ++j) {
      const float slope = gradient[j] + decay * vector[j];
      mean[j] += (1 - kMeanMemory) * (slope - mean[j]);
      square += slope * slope;
    }
    trained.squares[row] += (1 - kSquareMemory) * (square - trained.squares[row]);
    const float rate = length / sqrtf(trained.squares[row] + 1e-12F);
#pragma omp simd
    for (Index j = 0; j < width; ++j) vector[j] -= rate * mean[j];
  }
}

// Falls to zero over the second half, and has Adam's correction for its start at zero.
float step_length(int step, int steps) {
  const float falling = std::min(1.F, 2 - 2.F * step / (steps + 1));
  return kStepLength * falling * std::sqrt(1 - std::pow(kSquareMemory, step)) /
         (1 - std::pow(kMeanMemory, step));
}

// An axis each where there are enough, and scattered directions otherwise.
Matrix first_contexts(Index contexts, Index dimensions, float length) {
  Matrix vectors(contexts, dimensions);
  for (Index i = 0; i < contexts; ++i) {
    for (Index j = 0; j < dimensions; ++j) {
      vectors(i, j) = contexts == dimensions ? i == j : compute::uniform(compute::mix(i, j)) - 0.5F;
    }
  }
  compute::normalise_rows(vectors, length);
  return vectors;
}

}  // namespace

// The loss's curvature at a node goes with the mean count times a context's squared length. The
// last factor is empirical: among hundreds of types, a weaker decay puts a type's strong markers
// farther from it than the genes that all types share.
float decay_weight(const Matrix& counts, float decay) {
  const double total = std::accumulate(counts.values.begin(), counts.values.end(), 0.0);
  return decay * total / counts.values.size() * std::sqrt(1.0 * counts.rows / counts.columns) *
         std::pow(counts.columns, 0.25);
}

Embedding fit_skip_gram(const Matrix& counts, const SkipGramOptions& options) {
  const auto cpu = compute::open_device(parallel::Comm::self(), compute::DeviceChoice::kCpu);
  const Index dimensions = std::min<Index>(options.dimensions, counts.columns);
  const Negatives negatives = expected_negatives(counts, options.negatives);
  const float decay = decay_weight(counts, options.decay);
  // At the optimum both sides have the same sum of squares, so the few contexts are the longer.
  const float stretch = std::pow(1.0 * counts.rows / counts.columns, 0.25);
  Trained nodes(Matrix(counts.rows, dimensions));
  Trained contexts(first_contexts(counts.columns, dimensions, stretch));
  Matrix pairs(counts.rows, counts.columns);
  for (int step = 1; step <= options.steps; ++step) {
    cpu->multiply(view_of(nodes.vectors), view_of(contexts.vectors), view_of(pairs),
                  {.transpose_b = true});
    parallel::for_blocks(counts.rows, kBlockRows,
                         [&](Range rows) { differentiate(counts, negatives, rows, pairs); });
    cpu->multiply(view_of(pairs), view_of(contexts.vectors), view_of(nodes.gradient), {});
    cpu->multiply(view_of(pairs), view_of(nodes.vectors), view_of(contexts.gradient),
                  {.transpose_a = true});
    const float length = step_length(step, options.steps);
    parallel::for_blocks(counts.rows, kBlockRows,
                         [&](Range rows) { descend(nodes, rows, decay, length / stretch); });
    descend(contexts, {0, counts.columns}, decay, length * stretch);
  }
  return {std::move(nodes.vectors), std::move(contexts.vectors)};
}

}  // namespace priorgraph::markers
