#pragma once

namespace priorgraph::parallel {

/// What this process has given to Comm's exchanges and reductions, for other ranks. PETSc's and
/// NCCL's own traffic is not in it.
double bytes_sent();

}  // namespace priorgraph::parallel
