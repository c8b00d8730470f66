#include "priorgraph/parallel/threads.hpp"

#include <algorithm>
#include <exception>
#include <vector>

#include <omp.h>
#include <sched.h>

#include "priorgraph/parallel/comm.hpp"

namespace priorgraph::parallel {

int thread_count() { return omp_get_max_threads(); }

void set_thread_count(int threads) { omp_set_num_threads(threads); }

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
  if (blocks <= 1 || thread_count() == 1 || omp_in_parallel() != 0) {
    for (Index block = 0; block < blocks; ++block) run(block);
    return;
  }
  std::exception_ptr failure;
  Index failed_block = blocks;
#pragma omp parallel for schedule(dynamic)
  for (Index block = 0; block < blocks; ++block) {
    try {
      run(block);
    } catch (...) {
#pragma omp critical
      if (block < failed_block) {
        failed_block = block;
        failure = std::current_exception();
      }
    }
  }
  if (failure) std::rethrow_exception(failure);
}

void for_each(Index count, const std::function<void(Index)>& work) {
  for_blocks(count, 1, [&](Range one) { work(one.begin); });
}

}  // namespace priorgraph::parallel
