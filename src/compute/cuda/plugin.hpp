#pragma once

#include <memory>
#include <string>

#include "priorgraph/compute/device.hpp"

/// What the program sees of the CUDA module. The module uses no symbol of the program's, so all MPI
/// calls stay on the program's side.
namespace priorgraph::compute::cuda {

class Gpu : public Device {
 public:
  using Device::Device;

  /// The bytes with which all ranks call join. One rank makes them.
  virtual std::string new_invitation() = 0;
  /// Needed before the collectives of several ranks. Collective.
  virtual void join(const std::string& invitation) = 0;
};

/// The GPUs that a process sees are dealt to the ranks of its node in turn.
struct Plugin {
  /// Tells this rank's GPU from the node's others, without taking any of its memory.
  std::string (*identify)(int local_rank);
  std::unique_ptr<Gpu> (*open)(const parallel::Comm& comm, int local_rank);
};

}  // namespace priorgraph::compute::cuda

extern "C" [[gnu::visibility("default")]] const priorgraph::compute::cuda::Plugin priorgraph_cuda;
