#pragma once

#include <string>

#include "priorgraph/annotate/footprint.hpp"
#include "priorgraph/io/checkpoints.hpp"
#include "run.hpp"

namespace priorgraph::cli {

/// The flags of commands that can run long enough to be stopped.
struct LongRunFlags {
  std::string folder;
  double interval = 60;
  double memory_gb = 0;
  bool dry_run = false;

  void declare(Flags& flags);
  io::Checkpoints checkpoints(const Run& run, const std::string& output) const;
  /// Refuses a job that cannot fit in memory. Returns whether to go on, which a dry run does not:
  /// it prints the estimate instead. Collective.
  bool admit(Run& run, const annotate::Footprint& footprint) const;
};

}  // namespace priorgraph::cli
