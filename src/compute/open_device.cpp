#include <algorithm>
#include <cstdlib>

#include <dlfcn.h>

#include "cpu/kernels.hpp"
#include "cuda/plugin.hpp"
#include "priorgraph/compute/device.hpp"
#include "priorgraph/parallel/error.hpp"

namespace priorgraph::compute {
namespace {

// The launcher's count covers the whole job, so communicators that are parts of it spread out too.
// Open MPI's comes first: under mpirun in a batch job, Slurm's counts only mpirun's daemons.
int local_rank(const parallel::Comm& node) {
  for (const char* name : {"OMPI_COMM_WORLD_LOCAL_RANK", "MPI_LOCALRANKID", "SLURM_LOCALID"}) {
    if (const char* value = std::getenv(name)) return std::max(std::atoi(value), 0);
  }
  return node.rank();
}

// Neither library is ever unloaded: arrays and exceptions hold pointers to the module's code.
const cuda::Plugin& load_plugin() {
  // The driver is asked first, as the module brings in hundreds of megabytes of libraries.
  void* driver = dlopen("libcuda.so.1", RTLD_LAZY);
  if (driver == nullptr) throw std::runtime_error("no NVIDIA driver is installed");
  const auto start_driver = reinterpret_cast<int (*)(unsigned)>(dlsym(driver, "cuInit"));
  if (start_driver == nullptr || start_driver(0) != 0) {
    throw std::runtime_error("the NVIDIA driver finds no usable GPU");
  }
  void* module = dlopen("libpriorgraph_cuda.so", RTLD_NOW);
  const void* plugin = module == nullptr ? nullptr : dlsym(module, "priorgraph_cuda");
  if (plugin == nullptr) {
    throw std::runtime_error(std::string("the CUDA module, built only where the toolkit and NCCL "
                                         "are installed, did not load: ") +
                             dlerror());
  }
  return *static_cast<const cuda::Plugin*>(plugin);
}

// Throws the same error on all ranks unless each has a working GPU, shared with no other member.
std::unique_ptr<cuda::Gpu> open_gpu(const parallel::Comm& comm, const parallel::Comm& members) {
  const cuda::Plugin* plugin = nullptr;
  comm.agree([&] { plugin = &load_plugin(); });
  const parallel::Comm node = comm.node();
  const int place = local_rank(node);
  std::string identity;
  comm.agree([&] { identity = plugin->identify(place); });
  // NCCL lets ranks share a GPU if they pose as different hosts.
  if (const char* host = std::getenv("NCCL_HOSTID")) identity += host;
  std::vector<std::string> identities = node.gather_all(std::vector{identity});
  std::ranges::sort(identities);
  comm.agree([&] {
    if (members.size() == 1 || std::ranges::adjacent_find(identities) == identities.end()) return;
    throw std::runtime_error("two ranks would share a GPU; start one rank for each GPU");
  });
  std::unique_ptr<cuda::Gpu> gpu;
  comm.agree([&] { gpu = plugin->open(members, place); });
  return gpu;
}

void connect(cuda::Gpu& gpu) {
  const parallel::Comm& comm = gpu.comm();
  std::string invitation;
  comm.agree([&] {
    if (comm.is_root()) invitation = gpu.new_invitation();
  });
  comm.broadcast(invitation);
  // Not agreed on: the other ranks may never return from a join that failed on this one.
  gpu.join(invitation);
}

// A device for `members`, which are all of `comm` or this rank alone. All get the same kind.
std::unique_ptr<Device> open_for(const parallel::Comm& comm, const parallel::Comm& members,
                                 DeviceChoice choice) {
  if (choice == DeviceChoice::kCpu) return cpu::open(members);
  std::unique_ptr<cuda::Gpu> gpu;
  try {
    gpu = open_gpu(comm, members);
  } catch (const std::runtime_error& error) {
    if (choice == DeviceChoice::kCuda) throw InputError("--device cuda", error.what());
    return cpu::open(members);
  }
  if (members.size() > 1) connect(*gpu);
  return gpu;
}

}  // namespace

std::unique_ptr<Device> open_device(const parallel::Comm& comm, DeviceChoice choice) {
  return open_for(comm, comm, choice);
}

std::unique_ptr<Device> open_own_device(const parallel::Comm& comm, DeviceChoice choice) {
  return open_for(comm, parallel::Comm::self(), choice);
}

}  // namespace priorgraph::compute
