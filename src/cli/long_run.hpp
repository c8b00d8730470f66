#pragma once

#include <string>

#include "priorgraph/io/checkpoints.hpp"
#include "run.hpp"

namespace priorgraph::cli {

/// The flags of commands that can run long enough to be stopped.
struct LongRunFlags {
  std::string folder;
  double interval = 60;

  void declare(Flags& flags);
  io::Checkpoints checkpoints(const Run& run, const std::string& output) const;
};

}  // namespace priorgraph::cli
