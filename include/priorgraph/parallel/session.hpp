#pragma once

#include <functional>

#include "priorgraph/parallel/comm.hpp"

namespace priorgraph::parallel {

/// Starts MPI and PETSc, runs `program` on all ranks, and returns the exit status.
///
/// An error thrown on every rank is printed once. One thrown on only some, which leaves the others
/// waiting, is printed by a rank that saw it, and that rank ends the whole job within seconds.
int run_session(const std::function<int(const Comm& world)>& program);

}  // namespace priorgraph::parallel
