#pragma once

#include <functional>
#include <mutex>

#include "priorgraph/parallel/range.hpp"

namespace priorgraph::parallel {

int thread_count();
void set_thread_count(int threads);

/// Calls `work` on the runs [0, grain), [grain, 2 grain), ... of `count` items, on all threads. The
/// runs do not depend on the number of threads, so results that are kept per run do not either.
/// Rethrows the error of the earliest run that failed. Nested calls stay on the calling thread.
void for_blocks(Index count, Index grain, const std::function<void(Range)>& work);

/// for_blocks, for items that are each worth a task.
void for_each(Index count, const std::function<void(Index)>& work);

/// Runs `here` on the calling thread while the others start on `anywhere`; both may use for_blocks.
/// On one thread `anywhere` goes first, and so its error is the one that is rethrown.
void run_together(const std::function<void()>& here, const std::function<void()>& anywhere);

/// Held around calls to PETSc, HDF5 or MPI that tasks on several threads may make.
std::unique_lock<std::recursive_mutex> lock_libraries();

}  // namespace priorgraph::parallel
