#include "priorgraph/evaluate/campaign.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "priorgraph/parallel/error.hpp"
#include "priorgraph/parallel/task_farm.hpp"
#include "priorgraph/parallel/threads.hpp"

namespace priorgraph::evaluate {

namespace fs = std::filesystem;

Campaign::Campaign(parallel::Comm comm, CampaignOptions options)
    : comm_(std::move(comm)),
      options_(std::move(options)),
      folder_(fs::path(options_.output) / "finished-folds" / options_.fingerprint) {}

fs::path Campaign::file_of(Index task) const { return folder_ / fmt::format("{}.h5", task); }

io::Parts Campaign::result(Index task) const {
  return io::load_parts(parallel::Comm::self(), file_of(task));
}

void Campaign::keep(Index task, const io::Parts& result) const {
  const std::string partial = file_of(task).string() + ".partial";
  io::save_parts(partial, result);
  fs::rename(partial, file_of(task));
}

std::vector<Index> Campaign::unfinished(Index count, parallel::Log& log) const {
  std::error_code absent;
  if (!fs::exists(folder_, absent) && fs::exists(folder_.parent_path(), absent)) {
    for (const fs::directory_entry& other : fs::directory_iterator(folder_.parent_path())) {
      if (other.path() == folder_) continue;
      log.warn(other.path().string() + " is not used: it is from other inputs or options");
    }
  }
  std::vector<Index> tasks;
  Index finished = 0;
  for (Index task = options_.shard; task < count; task += std::max<Index>(options_.shards, 1)) {
    try {
      if (fs::exists(file_of(task), absent)) {
        result(task);
        ++finished;
        continue;
      }
    } catch (const InputError& damage) {
      // A node that loses power can leave a renamed file without its content.
      log.warn(std::string(damage.what()) + "; that fold counts as unfinished");
    }
    tasks.push_back(task);
  }
  if (finished > 0) {
    log.note(
        fmt::format("{} of {} folds were already finished", finished, finished + tasks.size()));
  }
  return tasks;
}

void Campaign::farm(std::span<const Index> tasks, const Task& task, Index most_at_once,
                    parallel::Log& log) const {
  const parallel::Log::Stage stage(log, "folds");
  // A lane has one thread, so lanes pay only where they keep over half of the threads busy.
  const Index threads = -comm_.max(-parallel::thread_count());
  Index lanes = std::min({threads, most_at_once, std::ssize(tasks) / comm_.size()});
  if (2 * lanes <= threads) lanes = 1;
  std::vector<std::unique_ptr<compute::Device>> devices(lanes);
  for (auto& device : devices) device = compute::open_own_device(comm_, options_.device);
  log.note(fmt::format("running {} folds on {} rank{} ({}), {} at a time on each", tasks.size(),
                       comm_.size(), comm_.size() == 1 ? "" : "s", devices[0]->name(), lanes));
  parallel::farm_tasks(comm_, tasks, folder_, lanes, [&](Index number, Index lane) {
    parallel::Log silent;
    const io::Parts result = task(number, *devices[lane], silent);
    const auto held = parallel::lock_libraries();
    keep(number, result);
    log.progress(std::ranges::lower_bound(tasks, number) - tasks.begin(), std::ssize(tasks));
  });
}

bool Campaign::run(Index count, const Task& task, parallel::Log& log, Index most_at_once) const {
  std::vector<Index> tasks;
  comm_.agree([&] {
    if (!comm_.is_root()) return;
    tasks = unfinished(count, log);
    if (options_.merge && !tasks.empty()) {
      throw InputError(options_.output,
                       fmt::format("{} of {} folds are not finished for these inputs and options; "
                                   "run their shards again, or leave out --merge to do them now",
                                   tasks.size(), count));
    }
    std::error_code error;
    fs::create_directories(folder_, error);
    if (error) throw InputError(folder_, "cannot write there: " + error.message());
  });
  comm_.broadcast(tasks);

  if (!tasks.empty()) farm(tasks, task, most_at_once, log);
  if (options_.shards > 0) {
    log.note(
        fmt::format("shard {}/{} is finished; when all are, repeat the command with --merge "
                    "in place of --shard",
                    options_.shard, options_.shards));
  }
  return options_.shards == 0;
}

void Campaign::clear() const {
  comm_.barrier();
  std::error_code ignored;
  if (comm_.is_root()) fs::remove_all(folder_.parent_path(), ignored);
}

}  // namespace priorgraph::evaluate
