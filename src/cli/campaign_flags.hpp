#pragma once

#include <string>
#include <vector>

#include "flags.hpp"
#include "priorgraph/evaluate/campaign.hpp"
#include "run.hpp"

namespace priorgraph::cli {

/// One combination of the values of --grid.
struct GridPoint {
  /// Such as "hidden=32 steps=80"; empty without a grid.
  std::string label;
  std::vector<std::string> arguments;

  /// `options` with this point's values. It has declare(Flags&), and no other flag may be varied.
  template <class Options>
  Options applied_to(Options options) const {
    Flags flags;
    options.declare(flags);
    apply(flags);
    return options;
  }

 private:
  void apply(Flags& flags) const;
};

/// What both cross-validations take.
struct CampaignFlags {
  Index repeats = 1;
  std::vector<std::string> grid;
  std::string shard;
  bool merge = false;

  void declare(Flags& flags);
  /// Never empty. The last flag of the grid varies fastest.
  std::vector<GridPoint> grid_points() const;
  /// Collective.
  evaluate::Campaign open(Run& run, const std::string& output) const;
};

/// Of the run's input files, and of every option that can change its result. Collective.
std::string fingerprint_of(const Run& run);

}  // namespace priorgraph::cli
