#pragma once

#include <cfloat>
#include <cmath>

#include "priorgraph/compute/random.hpp"
#include "priorgraph/compute/view.hpp"

/// The row kernels of dense matrices; row_kernels.hpp explains teams.
namespace priorgraph::compute::kernel {

/// to[i] = from[rows[i]]
struct Gather {
  In from;
  const std::int32_t* rows;
  Out to;

  template <class Team>
  PRIORGRAPH_HOST_DEVICE void operator()(Index i, Team team) const {
    const float* source = from[rows[i]];
    for (Index j = team.first(); j < to.columns; j += team.step()) to[i][j] = source[j];
  }
};

/// to = keep * to + scale * from. With keep = 0, `to` is not read.
struct Add {
  In from;
  Out to;
  float scale = 1;
  float keep = 1;

  template <class Team>
  PRIORGRAPH_HOST_DEVICE void operator()(Index i, Team team) const {
    for (Index j = team.first(); j < to.columns; j += team.step()) {
      to[i][j] = (keep == 0 ? 0.F : keep * to[i][j]) + scale * from[i][j];
    }
  }
};

/// x[i] -= offsets[groups[i]], where null `groups` are all 0.
struct SubtractOffsets {
  Out x;
  In offsets;
  const std::int32_t* groups;

  template <class Team>
  PRIORGRAPH_HOST_DEVICE void operator()(Index i, Team team) const {
    const float* offset = offsets[groups == nullptr ? 0 : groups[i]];
    for (Index j = team.first(); j < x.columns; j += team.step()) x[i][j] -= offset[j];
  }
};

/// ReLU in place, then dropout keyed by the cell. With dropout = 0, `keys` is not read.
struct Activate {
  Out x;
  float dropout = 0;
  const Key* keys = nullptr;
  Key salt = 0;

  template <class Team>
  PRIORGRAPH_HOST_DEVICE void operator()(Index i, Team team) const {
    const auto start = static_cast<std::uint32_t>(dropout > 0 ? mix(keys[i] ^ salt) : 0);
    const auto drop_below = static_cast<std::uint32_t>(dropout * 0x1p32F);
    const float scale = 1 / (1 - dropout);
    float* row = x[i];
    for (int j = team.first(); j < static_cast<int>(x.columns); j += team.step()) {
      // A 32-bit hash, because 64-bit products do not vectorise well.
      std::uint32_t draw = start + static_cast<std::uint32_t>(j) * 0x9e3779b9U;
      draw = (draw ^ (draw >> 16)) * 0x85ebca6bU;
      draw = (draw ^ (draw >> 13)) * 0xc2b2ae35U;
      const float active = row[j] > 0 ? row[j] * scale : 0.F;
      row[j] = draw >= drop_below ? active : 0.F;
    }
  }
};

/// Takes a gradient back through Activate, given that kernel's output.
struct ActivateBackward {
  In activated;
  Out gradient;
  float dropout = 0;

  template <class Team>
  PRIORGRAPH_HOST_DEVICE void operator()(Index i, Team team) const {
    const float scale = 1 / (1 - dropout);
    for (Index j = team.first(); j < gradient.columns; j += team.step()) {
      gradient[i][j] *= activated[i][j] > 0 ? scale : 0.F;
    }
  }
};

/// In place.
struct Softmax {
  Out x;

  template <class Team>
  PRIORGRAPH_HOST_DEVICE void operator()(Index i, Team team) const {
    float* row = x[i];
    float top = -FLT_MAX;
    for (Index j = team.first(); j < x.columns; j += team.step()) top = fmaxf(top, row[j]);
    top = team.max(top);
    float total = 0;
    for (Index j = team.first(); j < x.columns; j += team.step()) {
      // The floor keeps products of probabilities out of the slow subnormal range.
      row[j] = expf(fmaxf(row[j] - top, -25.F));
      total += row[j];
    }
    const float scale = 1 / team.sum(total);
    for (Index j = team.first(); j < x.columns; j += team.step()) row[j] *= scale;
  }
};

/// Weighted cross-entropy. Sets the gradient by the logits and adds to the row's loss. A row of
/// weight 0 is masked.
struct CrossEntropy {
  In probabilities;
  const std::int32_t* labels;
  In weights;
  float scale;
  Out gradient;
  Out loss;

  template <class Team>
  PRIORGRAPH_HOST_DEVICE void operator()(Index i, Team team) const {
    const float weight = scale * weights[i][0];
    const int label = labels[i];
    for (int j = team.first(); j < static_cast<int>(gradient.columns); j += team.step()) {
      gradient[i][j] = weight * (probabilities[i][j] - (j == label ? 1.F : 0.F));
    }
    if (team.first() == 0 && weight > 0) loss[i][0] -= weight * logf(probabilities[i][label]);
  }
};

/// As CrossEntropy, for regression, with one weight per value.
struct SquaredError {
  In predicted;
  In targets;
  In weights;
  float scale;
  Out gradient;
  Out loss;

  template <class Team>
  PRIORGRAPH_HOST_DEVICE void operator()(Index i, Team team) const {
    float total = 0;
    for (Index j = team.first(); j < gradient.columns; j += team.step()) {
      const float error = predicted[i][j] - targets[i][j];
      gradient[i][j] = 2 * scale * weights[i][j] * error;
      total += weights[i][j] * error * error;
    }
    total = team.sum(total);
    if (team.first() == 0) loss[i][0] += scale * total;
  }
};

/// The squared difference of two outputs. Adds to the first gradient and sets the second; both are
/// by the logits where the outputs are probabilities.
struct Disagreement {
  In first;
  In second;
  bool probabilities;
  float scale;
  Out first_gradient;
  Out second_gradient;
  Out loss;

  template <class Team>
  PRIORGRAPH_HOST_DEVICE void operator()(Index i, Team team) const {
    const float* a = first[i];
    const float* b = second[i];
    float along_a = 0;
    float along_b = 0;
    for (Index j = team.first(); j < first.columns; j += team.step()) {
      along_a += (a[j] - b[j]) * a[j];
      along_b += (a[j] - b[j]) * b[j];
    }
    along_a = team.sum(along_a);
    along_b = team.sum(along_b);
    for (Index j = team.first(); j < first.columns; j += team.step()) {
      const float difference = a[j] - b[j];
      const float by_a = probabilities ? a[j] * (difference - along_a) : difference;
      const float by_b = probabilities ? b[j] * (difference - along_b) : difference;
      first_gradient[i][j] += 2 * scale * by_a;
      second_gradient[i][j] = -2 * scale * by_b;
    }
    if (team.first() == 0) loss[i][0] += scale * (along_a - along_b);
  }
};

/// The mismatch |G - U U'/n|^2 of an embedding U with a symmetric graph G, less the constant
/// |G|^2, from the rows of G U and of U (U'U/n). Adds to the gradient by U.
struct Reconstruction {
  In embedding;
  In over_edges;
  In over_all_pairs;
  float scale;
  Out gradient;
  Out loss;

  template <class Team>
  PRIORGRAPH_HOST_DEVICE void operator()(Index i, Team team) const {
    float total = 0;
    for (Index j = team.first(); j < gradient.columns; j += team.step()) {
      gradient[i][j] += 4 * scale * (over_all_pairs[i][j] - over_edges[i][j]);
      total += embedding[i][j] * (over_all_pairs[i][j] - 2 * over_edges[i][j]);
    }
    total = team.sum(total);
    if (team.first() == 0) loss[i][0] += scale * total;
  }
};

/// One step of Adam (Kingma and Ba 2015), with weight decay added to the gradient.
struct Adam {
  static constexpr float kMeanMemory = 0.9F;
  static constexpr float kSquareMemory = 0.999F;

  Out weights;
  In gradient;
  Out mean;
  Out square;
  /// With both moments' bias corrections folded in.
  float rate;
  float weight_decay;

  template <class Team>
  PRIORGRAPH_HOST_DEVICE void operator()(Index i, Team team) const {
    for (Index j = team.first(); j < weights.columns; j += team.step()) {
      const float slope = gradient[i][j] + weight_decay * weights[i][j];
      mean[i][j] = kMeanMemory * mean[i][j] + (1 - kMeanMemory) * slope;
      square[i][j] = kSquareMemory * square[i][j] + (1 - kSquareMemory) * slope * slope;
      // A large epsilon stops Adam from blowing rounding noise in a tiny gradient up to a full
      // step.
      weights[i][j] -= rate * mean[i][j] / (sqrtf(square[i][j]) + 1e-6F);
    }
  }
};

}  // namespace priorgraph::compute::kernel
