#pragma once

#include "priorgraph/parallel/comm.hpp"

/// What the machine, the launcher and the control group leave to this rank.
namespace priorgraph::parallel {

struct CpuShare {
  /// This rank's fair share of the CPUs that it may run on, within the group's quota.
  int threads = 1;
  /// It is bound to one core, while other CPUs of its machine have no rank.
  bool bound_to_one_core = false;
};

/// Collective.
CpuShare cpu_share(const Comm& comm);

/// The bytes that the ranks on this machine may use together.
double memory_limit();

}  // namespace priorgraph::parallel
