#include "cpu/kernels.hpp"
#include "priorgraph/compute/device.hpp"
#include "priorgraph/parallel/error.hpp"

namespace priorgraph::compute {

std::unique_ptr<Device> open_device(const parallel::Comm& comm, DeviceChoice choice) {
  if (choice == DeviceChoice::kCuda) throw InputError("--device cuda: this build has no CUDA");
  return cpu::open(comm);
}

std::unique_ptr<Device> open_own_device(const parallel::Comm& comm, DeviceChoice choice) {
  return open_device(comm.split(comm.rank()), choice);
}

}  // namespace priorgraph::compute
