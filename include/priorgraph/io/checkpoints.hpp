#pragma once

#include <algorithm>
#include <chrono>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>

#include "priorgraph/io/parts.hpp"

namespace priorgraph::io {

/// The saved result of one stage: parts that all ranks share, and matrices whose rows are spread
/// over the ranks in order. It can be read on any number of ranks.
class SavedStage {
 public:
  SavedStage(parallel::Comm comm, std::filesystem::path stem, Parts shared)
      : comm_(std::move(comm)), stem_(std::move(stem)), shared_(std::move(shared)) {}

  Parts& shared() { return shared_; }

  /// Collective.
  template <class T>
  void put_rows(const std::string& name, compute::Dense<T> mine) {
    shared_.put("rows/" + name + "/offsets", comm_.offsets_of(mine.rows));
    shared_.put("rows/" + name + "/columns", mine.columns);
    Parts shard("checkpoint");
    shard.put("rows", std::move(mine));
    comm_.agree([&] { save_parts(shard_path(name, comm_.rank()), shard); });
  }

  /// This rank's `count` rows, which follow those of the ranks before it. Collective.
  template <class T>
  compute::Dense<T> get_rows(const std::string& name, Index count) const {
    const Index first = comm_.offsets_of(count)[comm_.rank()];
    const auto offsets = shared_.get<std::vector<Index>>("rows/" + name + "/offsets");
    compute::Dense<T> mine(count, shared_.get<Index>("rows/" + name + "/columns"));
    comm_.agree([&] {
      for (std::size_t shard = 0; shard + 1 < offsets.size(); ++shard) {
        const Range both{std::max(first, offsets[shard]),
                         std::min(first + count, offsets[shard + 1])};
        if (both.size() <= 0) continue;
        const auto rows = load_parts(parallel::Comm::self(), shard_path(name, shard))
                              .template get<compute::Dense<T>>("rows");
        std::copy_n(rows.row(both.begin - offsets[shard]).begin(), both.size() * mine.columns,
                    mine.row(both.begin - first).begin());
      }
    });
    return mine;
  }

 private:
  std::string shard_path(const std::string& name, std::size_t rank) const {
    return stem_.string() + '.' + name + '.' + std::to_string(rank) + ".h5";
  }

  parallel::Comm comm_;
  std::filesystem::path stem_;
  Parts shared_;
};

/// Lets a run that was stopped or killed go on from its last finished stage.
///
/// While it lives, SIGUSR1 and SIGTERM make the run save at its next chance and then fail. A short
/// run that is not stopped writes nothing. All members are collective.
class Checkpoints {
 public:
  /// Never saves.
  Checkpoints() = default;
  /// `fingerprint` tells the run's inputs and options; it is asked only once there is a need.
  Checkpoints(parallel::Comm comm, std::filesystem::path folder,
              std::function<std::string()> fingerprint, std::chrono::duration<double> interval);
  ~Checkpoints();
  Checkpoints(const Checkpoints&) = delete;
  Checkpoints& operator=(const Checkpoints&) = delete;

  std::optional<SavedStage> find(const std::string& stage);
  /// A chance to save, taken if the interval has passed or the run must stop. A stage that has
  /// rows may be saved only once.
  void offer(const std::string& stage, const std::function<void(SavedStage&)>& fill);
  /// Removes this run's checkpoints, once its result is safe.
  void clear();

 private:
  using Clock = std::chrono::steady_clock;
  const std::filesystem::path& own_folder();
  bool exists(const std::filesystem::path& path) const;

  std::optional<parallel::Comm> comm_;
  std::filesystem::path folder_;
  std::filesystem::path own_folder_;
  std::function<std::string()> fingerprint_;
  std::chrono::duration<double> interval_{};
  Clock::time_point last_saved_ = Clock::now();
};

}  // namespace priorgraph::io
