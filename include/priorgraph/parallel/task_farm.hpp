#pragma once

#include <functional>
#include <span>
#include <string>

#include "priorgraph/parallel/comm.hpp"

namespace priorgraph::parallel {

/// Calls `work` once for each of `tasks`, on whichever rank is free first. After an error no new
/// task starts, and every rank throws it. Collective.
///
/// Ranks claim tasks by making entries below `folder`, which all of them must see. That needs no
/// dispatcher, and no answer from a rank that is busy, as MPI's one-sided calls do over TCP.
void farm_tasks(const Comm& comm, std::span<const Index> tasks, const std::string& folder,
                const std::function<void(Index task)>& work);

}  // namespace priorgraph::parallel
