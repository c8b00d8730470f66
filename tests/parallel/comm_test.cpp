#include "priorgraph/parallel/comm.hpp"

#include <numeric>
#include <thread>

#include <gtest/gtest.h>

#include "priorgraph/parallel/error.hpp"
#include "priorgraph/parallel/threads.hpp"
#include "support/support.hpp"

namespace priorgraph::parallel {
namespace {

using testing::world;

TEST(Comm, SharesCoverEveryItemOnce) {
  for (const Index total : {0, 1, 2, 7, 100}) {
    const Range mine = world().share(total);
    EXPECT_EQ(world().offsets_of(mine.size())[world().rank()], mine.begin);
    EXPECT_EQ(world().sum(mine.size()), total);
  }
}

TEST(Comm, GathersTextInRankOrder) {
  const auto words_of = [](int rank) { return std::vector(rank, std::string(rank, 'x')); };
  std::vector<std::string> expected;
  for (int rank = 0; rank < world().size(); ++rank) {
    for (const auto& word : words_of(rank)) expected.push_back(word);
  }
  EXPECT_EQ(world().gather_all(words_of(world().rank())), expected);
}

TEST(Comm, ExchangeDeliversToEachPeer) {
  std::vector<std::vector<int>> outgoing(world().size());
  for (int peer = 0; peer < world().size(); ++peer) outgoing[peer].assign(peer + 1, world().rank());
  const auto incoming = world().exchange(outgoing);
  for (int peer = 0; peer < world().size(); ++peer) {
    EXPECT_EQ(incoming[peer], std::vector(world().rank() + 1, peer));
  }
}

TEST(Comm, AnErrorOnOneRankReachesAll) {
  try {
    world().agree([] {
      if (world().rank() == world().size() - 1) throw InputError("cells.h5ad", "is truncated");
    });
    FAIL();
  } catch (const InputError& error) {
    EXPECT_STREQ(error.what(), "cells.h5ad: is truncated");
  }
}

TEST(Threads, RethrowsTheEarliestFailure) {
  try {
    for_each(50, [](Index i) {
      if (i % 10 == 7) throw InputError(std::to_string(i));
    });
    FAIL();
  } catch (const InputError& error) {
    EXPECT_STREQ(error.what(), "7");
  }
}

TEST(Threads, WorkRunTogetherFinishesEvenIfTheOtherSideFails) {
  const int before = thread_count();
  for (const int threads : {1, 3}) {
    set_thread_count(threads);
    std::vector<int> done(1000);
    std::thread::id first_side;
    const auto fail = [&] {
      first_side = std::this_thread::get_id();
      throw InputError("unreadable");
    };
    EXPECT_THROW(run_together(fail, [&] { for_each(1000, [&](Index i) { done[i] = 1; }); }),
                 InputError);
    EXPECT_EQ(first_side, std::this_thread::get_id());
    EXPECT_EQ(std::reduce(done.begin(), done.end()), 1000);
  }
  set_thread_count(before);
}

}  // namespace
}  // namespace priorgraph::parallel
