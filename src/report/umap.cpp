#include "priorgraph/report/umap.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "priorgraph/compute/linear_algebra.hpp"
#include "priorgraph/compute/rows.hpp"
#include "priorgraph/graph/neighbours.hpp"

namespace priorgraph::report {
namespace {

using compute::Matrix;
using compute::SparseRows;
using Force = std::array<float, 2>;

// The points that repel a point in one epoch. Vertices are in random order, so a run of them is a
// random sample, and one that vectorises.
constexpr Index kRepellers = 32;
// UMAP draws 5 repellers for an edge, and the edge pulls from both of its ends.
constexpr float kRepellersPerPull = 2.5F;
// A slight pull to the middle, or unconnected islands would drift apart until each was a dot.
constexpr float kGravity = 0.004F;

// The nearest neighbour weighs 1, and all together the logarithm of their number.
void to_memberships(std::span<float> distances) {
  if (distances.empty()) return;
  const float nearest = distances.front();
  const auto membership = [&](float distance, float width) {
    return std::exp((nearest * nearest - distance * distance) / width);
  };
  const float target = std::log2(static_cast<float>(distances.size() + 1));
  float low = 1e-5F;
  float high = 10;
  for (int step = 0; step < 12; ++step) {
    const float width = std::sqrt(low * high);
    float sum = 0;
    for (const float distance : distances) sum += membership(distance, width);
    (sum > target ? high : low) = width;
  }
  for (float& distance : distances) distance = membership(distance, high);
}

// The fuzzy union of the two directions of each edge.
SparseRows fuzzy_graph(SparseRows nearest) {
  for (Index i = 0; i < nearest.rows(); ++i) {
    to_memberships(
        std::span(nearest.values).subspan(nearest.offsets[i], nearest.row_values(i).size()));
  }
  const SparseRows back = compute::transpose(nearest);
  SparseRows both{.columns = nearest.columns};
  for (Index i = 0; i < nearest.rows(); ++i) {
    for (const SparseRows* side : {&std::as_const(nearest), &back}) {
      for (Index at = side->offsets[i]; at < side->offsets[i + 1]; ++at) {
        const auto seen =
            std::find(both.indices.begin() + both.entries(), both.indices.end(), side->indices[at]);
        if (seen == both.indices.end()) {
          both.push(side->indices[at], side->values[at]);
        } else {
          float& weight = both.values[seen - both.indices.begin()];
          weight += side->values[at] * (1 - weight);
        }
      }
    }
    both.end_row();
  }
  return both;
}

// Two rows, of x and of y.
Matrix starting_layout(const Matrix& points, std::span<const compute::Key> keys) {
  Matrix layout(2, points.rows);
  for (Index axis = 0; axis < 2; ++axis) {
    for (Index i = 0; i < points.rows; ++i) {
      const float jitter = 0.1F * compute::uniform(compute::mix(keys[i], axis));
      layout(axis, i) = (axis < points.columns ? 10 * points(i, axis) : 0) + jitter;
    }
  }
  return layout;
}

PRIORGRAPH_VECTORISED
Force force_on(Index i, const SparseRows& graph, const Matrix& layout, Range repellers) {
  const float* const x = layout.row(0).data();
  const float* const y = layout.row(1).data();
  float pull_x = 0, pull_y = 0, degree = 0;
  for (Index at = graph.offsets[i]; at < graph.offsets[i + 1]; ++at) {
    const float dx = x[graph.indices[at]] - x[i];
    const float dy = y[graph.indices[at]] - y[i];
    const float strength = graph.values[at] / (1 + dx * dx + dy * dy);
    pull_x += strength * dx;
    pull_y += strength * dy;
    degree += graph.values[at];
  }
  float push_x = 0, push_y = 0;
#pragma omp simd reduction(+ : push_x, push_y)
  for (Index j = repellers.begin; j < repellers.end; ++j) {
    const float dx = x[i] - x[j];
    const float dy = y[i] - y[j];
    const float square = dx * dx + dy * dy;
    // The 0.05 bounds the push, as UMAP's clipping does.
    const float strength = 1 / ((0.05F + square) * (1 + square));
    push_x += strength * dx;
    push_y += strength * dy;
  }
  const float share = kRepellersPerPull * degree / static_cast<float>(repellers.size());
  const float inward = kGravity * (degree + 1);
  return {pull_x + share * push_x - inward * x[i], pull_y + share * push_y - inward * y[i]};
}

// Adam steps on each point's whole force, in place of UMAP's step for each sampled edge.
void descend(const SparseRows& graph, Matrix& layout, const UmapOptions& options) {
  const Index points = layout.columns;
  const Index repellers = std::min(kRepellers, points);
  Matrix mean(points, 2);
  std::vector<float> square(points, 1);
  for (int epoch = 0; epoch < options.epochs; ++epoch) {
    const float rate = 1 - static_cast<float>(epoch) / static_cast<float>(options.epochs);
    const compute::Key key = compute::mix(options.seed, epoch);
    for (Index i = 0; i < points; ++i) {
      const Index first = compute::uniform_below(compute::mix(key + i), points - repellers + 1);
      const Force force = force_on(i, graph, layout, {first, first + repellers});
      square[i] += 0.1F * (force[0] * force[0] + force[1] * force[1] - square[i]);
      const float step = rate / std::sqrt(square[i] + 1e-8F);
      for (Index axis = 0; axis < 2; ++axis) {
        mean(i, axis) += 0.5F * (force[axis] - mean(i, axis));
        layout(axis, i) += step * mean(i, axis);
      }
    }
  }
}

}  // namespace

Matrix umap(compute::Device& device, Matrix points, const UmapOptions& options) {
  if (points.rows < 2) return {points.rows, 2};
  compute::subtract_from_rows(points, compute::column_means(device.comm(), points));
  compute::normalise_rows(points);
  std::vector<compute::Key> keys(points.rows);
  for (Index i = 0; i < points.rows; ++i) keys[i] = compute::mix(options.seed, i);
  graph::Neighbours found =
      graph::find_neighbours(device, points, {}, keys, options.neighbours - 1, {});
  Matrix layout = starting_layout(found.placement.to_vertices(points), found.placement.keys());
  descend(fuzzy_graph(std::move(found.views.front().rows)), layout, options);
  return found.placement.to_cells(compute::transpose(layout));
}

}  // namespace priorgraph::report
