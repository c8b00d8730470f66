#include "priorgraph/parallel/threads.hpp"

#include <algorithm>
#include <array>
#include <exception>
#include <memory>
#include <mutex>

#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/task_arena.h>
#include <oneapi/tbb/task_group.h>

namespace priorgraph::parallel {
namespace {

// Work stealing, not OpenMP: a barrier waits for every thread, and so stalls whenever another
// program has one of the cores.
struct Pool {
  explicit Pool(int threads)
      : limit(tbb::global_control::max_allowed_parallelism, threads), arena(threads) {}

  tbb::global_control limit;
  tbb::task_arena arena;
};

std::unique_ptr<Pool> pool;
thread_local bool inside_block = false;

}  // namespace

int thread_count() { return pool ? pool->arena.max_concurrency() : 1; }

void set_thread_count(int threads) {
  pool.reset();
  if (threads > 1) pool = std::make_unique<Pool>(threads);
}

void for_blocks(Index count, Index grain, const std::function<void(Range)>& work) {
  const Index blocks = (count + grain - 1) / grain;
  const auto run = [&](Index block) {
    work({block * grain, std::min(count, (block + 1) * grain)});
  };
  if (blocks <= 1 || !pool || inside_block) {
    for (Index block = 0; block < blocks; ++block) run(block);
    return;
  }
  std::exception_ptr failure;
  Index failed_block = blocks;
  std::mutex failure_lock;
  const auto guarded = [&](Index block) {
    inside_block = true;
    try {
      run(block);
    } catch (...) {
      const std::scoped_lock held(failure_lock);
      if (block < failed_block) {
        failed_block = block;
        failure = std::current_exception();
      }
    }
    inside_block = false;
  };
  pool->arena.execute(
      [&] { tbb::parallel_for(Index{0}, blocks, guarded, tbb::simple_partitioner()); });
  if (failure) std::rethrow_exception(failure);
}

void for_each(Index count, const std::function<void(Index)>& work) {
  for_blocks(count, 1, [&](Range one) { work(one.begin); });
}

void run_together(const std::function<void()>& here, const std::function<void()>& anywhere) {
  if (!pool || inside_block) {
    anywhere();
    return here();
  }
  // An exception that reached TBB would cancel the other side's loops half-way.
  std::array<std::exception_ptr, 2> failures;
  const auto guarded = [](const std::function<void()>& work, std::exception_ptr& failure) {
    try {
      work();
    } catch (...) {
      failure = std::current_exception();
    }
  };
  pool->arena.execute([&] {
    tbb::task_group group;
    group.run([&] { guarded(anywhere, failures[0]); });
    guarded(here, failures[1]);
    group.wait();
  });
  for (const std::exception_ptr& failure : failures) {
    if (failure) std::rethrow_exception(failure);
  }
}

std::unique_lock<std::recursive_mutex> lock_libraries() {
  static std::recursive_mutex one_at_a_time;
  return std::unique_lock(one_at_a_time);
}

}  // namespace priorgraph::parallel
