#pragma once

#include <filesystem>
#include <string>

#include "priorgraph/parallel/comm.hpp"

namespace priorgraph::testing {

/// All ranks of the test program. Every test runs on every rank.
const parallel::Comm& world();

/// An empty folder, the same on all ranks, removed at the end of the scope. Collective.
class ScratchFolder {
 public:
  ScratchFolder();
  ~ScratchFolder();
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;

  std::string path(const std::string& name) const { return folder_ / name; }
  /// Writes a file for all ranks to read, and returns its path. Collective.
  std::string write(const std::string& name, const std::string& content) const;

 private:
  std::filesystem::path folder_;
};

/// The path of a public data file that is kept outside the project, or "" where it is absent.
std::string shared_data(const std::string& name);

}  // namespace priorgraph::testing
