#pragma once

#include <memory>

#include "flags.hpp"
#include "run.hpp"

namespace priorgraph::cli {

/// Turns one command's flags into calls, and does nothing else.
class Command {
 public:
  virtual ~Command() = default;
  /// The flags of CommonOptions are added afterwards.
  virtual void declare(Flags& flags) = 0;
  /// On all ranks.
  virtual void execute(Run& run) = 0;
};

}  // namespace priorgraph::cli
