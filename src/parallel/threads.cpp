#include "priorgraph/parallel/threads.hpp"

#include <algorithm>
#include <exception>
#include <memory>
#include <mutex>
#include <vector>

#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/task_arena.h>
#include <sched.h>

#include "priorgraph/parallel/comm.hpp"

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

int available_threads(const Comm& comm) {
  cpu_set_t allowed;
  CPU_ZERO(&allowed);
  sched_getaffinity(0, sizeof allowed, &allowed);
  std::vector<int> ranks_on_cpu(CPU_SETSIZE);
  for (int cpu = 0; cpu < CPU_SETSIZE; ++cpu) ranks_on_cpu[cpu] = CPU_ISSET(cpu, &allowed);
  comm.node().sum_each<int>(ranks_on_cpu);
  double share = 0;
  for (int cpu = 0; cpu < CPU_SETSIZE; ++cpu) {
    if (CPU_ISSET(cpu, &allowed)) share += 1.0 / ranks_on_cpu[cpu];
  }
  return std::max(1, static_cast<int>(share + 1e-6));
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

}  // namespace priorgraph::parallel
