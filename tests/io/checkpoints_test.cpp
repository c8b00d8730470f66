#include "priorgraph/io/checkpoints.hpp"

#include <csignal>

#include "support/numbers.hpp"
#include "support/support.hpp"

namespace priorgraph::io {
namespace {

using namespace std::chrono_literals;
using testing::world;

TEST(Checkpoints, ASignalOnOneRankSavesRowsThatAnyNumberOfRanksCanRead) {
  const testing::ScratchFolder scratch;
  const std::string folder = scratch.path("saved");
  const compute::Matrix all = testing::random_matrix(10, 3, 1);
  const auto fill = [&](SavedStage& stage) {
    stage.put_rows("points", testing::rows_of(all, world().share(10)));
  };
  const auto same = [] { return "same"; };
  const auto changed = [] { return "changed"; };
  Checkpoints first(world(), folder, same, 1h);
  first.offer("stage", fill);
  EXPECT_FALSE(first.find("stage"));
  if (world().rank() == world().size() - 1) std::raise(SIGUSR1);
  EXPECT_THROW(first.offer("stage", fill), std::runtime_error);

  Checkpoints alone(parallel::Comm::self(), folder, same, 1h);
  EXPECT_EQ(alone.find("stage").value().get_rows<float>("points", 10), all);
  EXPECT_FALSE(Checkpoints(world(), folder, changed, 1h).find("stage"));
  world().barrier();
  first.clear();
  world().barrier();
  EXPECT_FALSE(std::filesystem::exists(folder));
}

}  // namespace
}  // namespace priorgraph::io
