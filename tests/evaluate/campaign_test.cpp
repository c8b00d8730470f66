#include "priorgraph/evaluate/campaign.hpp"

#include <algorithm>
#include <fstream>
#include <numeric>
#include <set>
#include <thread>

#include <gmock/gmock.h>

#include "priorgraph/evaluate/folds.hpp"
#include "priorgraph/io/fingerprint.hpp"
#include "priorgraph/parallel/error.hpp"
#include "priorgraph/parallel/task_farm.hpp"
#include "priorgraph/parallel/threads.hpp"
#include "support/support.hpp"

namespace priorgraph::evaluate {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;
using testing::world;

std::vector<Index> sorted_over_ranks(const std::vector<Index>& mine) {
  std::vector<Index> all = world().gather_all(mine);
  std::ranges::sort(all);
  return all;
}

TEST(TaskFarm, OthersTakeTheTasksWhileOneRankIsBusy) {
  const testing::ScratchFolder scratch;
  std::vector<Index> tasks(20);
  std::iota(tasks.begin(), tasks.end(), 100);
  std::vector<Index> done;
  parallel::farm_tasks(world(), tasks, scratch.path(""), 1, [&](Index task, Index) {
    done.push_back(task);
    if (task == tasks.back()) std::ofstream(scratch.path("last")).put('x');
    while (task == 100 && world().size() > 1 && !std::filesystem::exists(scratch.path("last"))) {
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
    }
  });
  EXPECT_EQ(sorted_over_ranks(done), tasks);
  if (world().size() > 1 && world().is_root()) {
    EXPECT_THAT(done, ElementsAre(100));
  }
}

TEST(TaskFarm, LanesShareTheTasksAndAnErrorInOneReachesAllRanks) {
  const testing::ScratchFolder scratch;
  std::vector<Index> tasks(40);
  std::iota(tasks.begin(), tasks.end(), 0);
  std::vector<Index> done;
  parallel::farm_tasks(world(), tasks, scratch.path(""), 3, [&](Index task, Index lane) {
    const auto held = parallel::lock_libraries();
    EXPECT_LT(lane, 3);
    done.push_back(task);
  });
  EXPECT_EQ(sorted_over_ranks(done), tasks);
  const auto fail_late = [](Index task, Index) {
    if (task == 30) throw InputError("stopped");
  };
  EXPECT_THROW(parallel::farm_tasks(world(), tasks, scratch.path(""), 3, fail_late), InputError);
}

class CampaignTest : public ::testing::Test {
 protected:
  static constexpr Index kTasks = 7;

  Campaign open(CampaignOptions options) const {
    options.output = scratch.path("out");
    if (options.fingerprint.empty()) options.fingerprint = "same";
    options.device = compute::DeviceChoice::kCpu;
    return {world(), options};
  }

  /// The tasks that were run.
  std::vector<Index> run(const CampaignOptions& options, Index failing = -1) {
    std::vector<Index> done;
    const auto square = [&](Index task, compute::Device& device, parallel::Log&) {
      if (task == failing) throw InputError("stopped");
      EXPECT_EQ(device.comm().size(), 1);
      done.push_back(task);
      io::Parts parts("fold");
      parts.put("square", task * task);
      return parts;
    };
    EXPECT_EQ(open(options).run(kTasks, square, log), options.shards == 0);
    return sorted_over_ranks(done);
  }

  testing::ScratchFolder scratch;
  parallel::Log log;
};

TEST_F(CampaignTest, ResumesAfterAFailure) {
  EXPECT_THROW(run({}, 5), InputError);
  const std::vector<Index> rest = run({});
  EXPECT_THAT(rest, ::testing::Contains(5));
  EXPECT_LT(std::ssize(rest), kTasks);
  for (Index task = 0; task < kTasks; ++task) {
    EXPECT_EQ(open({}).result(task).get<Index>("square"), task * task);
  }
  open({}).clear();
  world().barrier();
  EXPECT_TRUE(std::filesystem::is_empty(scratch.path("out")));
}

TEST_F(CampaignTest, NeverResumesUnderAnotherFingerprint) {
  run({});
  EXPECT_EQ(run({.fingerprint = "other"}).size(), kTasks);
}

TEST_F(CampaignTest, RedoesADamagedResult) {
  run({});
  scratch.write("out/finished-folds/same/3.h5", "");
  EXPECT_THAT(run({}), ElementsAre(3));
}

TEST_F(CampaignTest, MergesOnlyWhenEveryShardIsFinished) {
  EXPECT_THAT(run({.shard = 1, .shards = 2}), ElementsAre(1, 3, 5));
  EXPECT_THROW(run({.merge = true}), InputError);
  EXPECT_THAT(run({.shard = 0, .shards = 2}), ElementsAre(0, 2, 4, 6));
  EXPECT_THAT(run({.merge = true}), IsEmpty());
}

TEST(Fingerprint, FollowsSettingsAndContent) {
  const testing::ScratchFolder scratch;
  const std::string file = scratch.write("labels.csv", "a");
  for (const std::string& input : {file, file + ":type", scratch.path("")}) {
    const auto of = [&](const std::string& settings, const std::string& content) {
      scratch.write("labels.csv", content);
      return io::fingerprint(world(), settings, std::vector{input, std::string("a column")});
    };
    const std::string first = of("seed 1", "a");
    EXPECT_EQ(of("seed 1", "a"), first);
    EXPECT_NE(of("seed 2", "a"), first);
    EXPECT_NE(of("seed 1", "b"), first);
  }
}

std::vector<std::int32_t> random_codes(Index count, std::uint32_t levels, compute::Key seed) {
  std::vector<std::int32_t> codes(count);
  for (Index i = 0; i < count; ++i)
    codes[i] = compute::uniform_below(compute::mix(seed, i), levels);
  return codes;
}

TEST(Folds, SpreadEachClassEvenlyWhateverTheOrder) {
  for (compute::Key seed = 0; seed < 20; ++seed) {
    std::vector<compute::Key> keys(30 + 7 * seed);
    std::iota(keys.begin(), keys.end(), 0);
    std::vector<std::int32_t> strata = random_codes(std::ssize(keys), 4, seed);
    const FoldOptions options{.count = Index(2 + seed % 5), .strata = strata, .seed = seed};
    Folds folds = random_folds(keys, options);
    std::vector counts(4, std::vector<int>(options.count));
    for (std::size_t i = 0; i < keys.size(); ++i) ++counts[strata[i]][folds.codes[i]];
    for (const auto& by_fold : counts) {
      EXPECT_LE(std::ranges::max(by_fold) - std::ranges::min(by_fold), 1);
    }
    std::ranges::reverse(keys);
    std::ranges::reverse(strata);
    std::ranges::reverse(folds.codes);
    EXPECT_EQ(random_folds(keys, options).codes, folds.codes);
  }
}

TEST(Folds, KeepGroupsWholeAndLeaveNoneEmpty) {
  std::vector<compute::Key> keys(200);
  std::iota(keys.begin(), keys.end(), 0);
  for (compute::Key seed = 0; seed < 20; ++seed) {
    const auto strata = random_codes(200, 3, seed);
    const auto groups = random_codes(200, 5 + seed, seed + 100);
    const Folds folds = random_folds(keys, {5, strata, groups, seed});
    std::set<std::pair<int, int>> placed;
    for (std::size_t i = 0; i < keys.size(); ++i) placed.emplace(groups[i], folds.codes[i]);
    EXPECT_EQ(placed.size(), std::set(groups.begin(), groups.end()).size());
    for (Index fold = 0; fold < 5; ++fold) EXPECT_FALSE(split_of(folds, fold).held_out.empty());
  }
  const auto three_groups = random_codes(200, 3, 0);
  EXPECT_THROW(random_folds(keys, {.count = 4, .groups = three_groups}), InputError);
}

TEST(Folds, LeaveOneOutTrainsOnAllOthers) {
  const Split split = split_of(leave_one_out({"a", "b", "c"}), 1);
  EXPECT_THAT(split.training, ElementsAre(0, 2));
  EXPECT_THAT(split.held_out, ElementsAre(1));
}

}  // namespace
}  // namespace priorgraph::evaluate
