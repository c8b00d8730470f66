#pragma once

#include <functional>
#include <span>
#include <string>

#include "priorgraph/parallel/comm.hpp"

namespace priorgraph::parallel {

/// Calls `work` once for each of `tasks`, in whichever lane is free first. Every rank has `lanes`
/// of them; several run on a thread each. After an error no new task starts, and every rank throws
/// it. Collective.
///
/// Ranks claim tasks by making entries below `folder`, which all of them must see. That needs no
/// dispatcher, and no answer from a rank that is busy, as MPI's one-sided calls do over TCP.
void farm_tasks(const Comm& comm, std::span<const Index> tasks, const std::string& folder,
                Index lanes, const std::function<void(Index task, Index lane)>& work);

}  // namespace priorgraph::parallel
