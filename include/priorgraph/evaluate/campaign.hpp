#pragma once

#include <filesystem>
#include <functional>
#include <string>

#include "priorgraph/compute/device.hpp"
#include "priorgraph/io/parts.hpp"
#include "priorgraph/parallel/log.hpp"

namespace priorgraph::evaluate {

struct CampaignOptions {
  /// The output folder. Finished tasks wait in a folder inside it.
  std::string output;
  /// Tasks that were finished under another fingerprint are never used.
  std::string fingerprint;
  /// With `shards` above 0, this run does only the tasks whose number leaves the remainder `shard`.
  Index shard = 0;
  Index shards = 0;
  /// Runs nothing, and refuses if a task is not finished.
  bool merge = false;
  compute::DeviceChoice device = compute::DeviceChoice::kAuto;
};

/// Numbered, independent tasks, such as folds. Each one's result is kept on disk as soon as it is
/// finished, so that a killed run resumes and several jobs can share the work.
class Campaign {
 public:
  /// The device, and so its communicator, belongs to this task alone. The log times the task's
  /// stages and does not speak.
  using Task = std::function<io::Parts(Index task, compute::Device& device, parallel::Log& log)>;

  Campaign(parallel::Comm comm, CampaignOptions options);

  /// Hands the unfinished ones of `count` tasks to ranks as they become free. Returns whether this
  /// run should go on to write the results, which a shard does not. Collective.
  ///
  /// Tasks that read no file may let a rank run up to `most_at_once` of them, on a thread each. On
  /// a GPU each then has its own stream, so that their small kernels fill it together.
  bool run(Index count, const Task& task, parallel::Log& log, Index most_at_once = 1) const;
  /// Rank-local.
  io::Parts result(Index task) const;
  /// Removes what was kept, once the results are in place. Collective.
  void clear() const;

 private:
  std::filesystem::path file_of(Index task) const;
  std::vector<Index> unfinished(Index count, parallel::Log& log) const;
  void farm(std::span<const Index> tasks, const Task& task, Index most_at_once,
            parallel::Log& log) const;
  void keep(Index task, const io::Parts& result) const;

  parallel::Comm comm_;
  CampaignOptions options_;
  std::filesystem::path folder_;
};

}  // namespace priorgraph::evaluate
