#pragma once

#include <memory>
#include <string_view>
#include <vector>

#include "command.hpp"

namespace priorgraph::cli {

struct CommandEntry {
  /// One word or two.
  std::string_view name;
  std::string_view usage;
  std::string_view summary;
  std::unique_ptr<Command> (*make)();
};

inline const std::vector<CommandEntry> kCommands{};

}  // namespace priorgraph::cli
