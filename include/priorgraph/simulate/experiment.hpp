#pragma once

#include <string>
#include <vector>

#include "priorgraph/simulate/atlas.hpp"

namespace priorgraph::simulate {

struct ExperimentOptions {
  Index cells = 0;
  Index batches = 4;
  /// The mean number of genes with a count in a cell. The depth is chosen to reach it.
  double expressed = 1000;
  /// How many standard deviations each sibling's cells lie from the middle of their continuum.
  /// At 1 a sixth of them are on the other's side; at 4, none.
  double separation = 1;
  /// Draws the batches and the cells.
  compute::Key seed = 0;
};

/// Cells of an atlas, sequenced in batches. A cell is a function of its number, so any thread of
/// any rank may ask for any.
class Experiment {
 public:
  Experiment(Atlas atlas, const ExperimentOptions& options);

  const Atlas& atlas() const { return atlas_; }
  const ExperimentOptions& options() const { return options_; }
  /// Each batch is one run of cells.
  Index batch_of(Index cell) const { return cell * options_.batches / options_.cells; }
  Index type_of(Index cell) const;
  /// With ascending genes, made on all threads.
  compute::SparseRows counts(Range cells) const;

 private:
  struct Batch {
    /// Running totals of the types' abundances.
    std::vector<double> type_limits;
    /// How well each gene is captured.
    std::vector<float> efficiency;
    /// The mean activity of each programme.
    std::vector<float> activity;
    float ambient_share = 0;
    float depth = 1;
  };

  Batch draw_batch(Index batch) const;
  /// Sets `means` to the cell's expected counts at the given depth.
  void expect(Index cell, float depth, std::vector<float>& means) const;
  float calibrate_depth() const;

  Atlas atlas_;
  ExperimentOptions options_;
  std::vector<Batch> batches_;
  float depth_ = 1;
};

}  // namespace priorgraph::simulate
