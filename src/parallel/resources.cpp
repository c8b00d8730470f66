#include "priorgraph/parallel/resources.hpp"

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <fstream>
#include <limits>
#include <string>
#include <vector>

#include <sched.h>
#include <unistd.h>

namespace priorgraph::parallel {
namespace {

namespace fs = std::filesystem;

constexpr double kUnlimited = std::numeric_limits<double>::infinity();

// The folders of this process's control groups and of all their parents, in either version.
std::vector<fs::path> group_folders() {
  std::vector<fs::path> folders;
  std::ifstream groups("/proc/self/cgroup");
  for (std::string id, controllers, path; std::getline(groups, id, ':') &&
                                          std::getline(groups, controllers, ':') &&
                                          std::getline(groups, path);) {
    folders.push_back(fs::path("/sys/fs/cgroup") / controllers);
    for (const fs::path& name : fs::path(path).relative_path())
      folders.push_back(folders.back() / name);
  }
  return folders;
}

// An absent file, "max" and -1 all mean that there is no limit.
double read_limit(std::istream&& file) {
  double value = 0;
  return file >> value && value > 0 ? value : kUnlimited;
}

double cpu_quota() {
  double cpus = kUnlimited;
  for (const fs::path& folder : group_folders()) {
    double quota = 0;
    double period = 0;
    const bool limited = (std::ifstream(folder / "cpu.max") >> quota >> period) ||
                         (std::ifstream(folder / "cpu.cfs_quota_us") >> quota &&
                          std::ifstream(folder / "cpu.cfs_period_us") >> period);
    if (limited && quota > 0) cpus = std::min(cpus, std::ceil(quota / period));
  }
  return cpus;
}

}  // namespace

CpuShare cpu_share(const Comm& comm) {
  cpu_set_t allowed;
  CPU_ZERO(&allowed);
  sched_getaffinity(0, sizeof allowed, &allowed);
  std::vector<int> ranks_on_cpu(CPU_SETSIZE);
  for (int cpu = 0; cpu < CPU_SETSIZE; ++cpu) ranks_on_cpu[cpu] = CPU_ISSET(cpu, &allowed);
  const Comm node = comm.node();
  node.sum_each<int>(ranks_on_cpu);
  double share = 0;
  for (int cpu = 0; cpu < CPU_SETSIZE; ++cpu) {
    if (CPU_ISSET(cpu, &allowed)) share += 1.0 / ranks_on_cpu[cpu];
  }
  const auto in_use = CPU_SETSIZE - std::ranges::count(ranks_on_cpu, 0);
  // A core may be two hardware threads.
  return {std::max(1, static_cast<int>(std::min(share, cpu_quota() / node.size()) + 1e-6)),
          CPU_COUNT(&allowed) <= 2 && in_use < sysconf(_SC_NPROCESSORS_ONLN)};
}

double memory_limit() {
  double bytes =
      static_cast<double>(sysconf(_SC_PHYS_PAGES)) * static_cast<double>(sysconf(_SC_PAGESIZE));
  for (const fs::path& folder : group_folders()) {
    for (const char* name : {"memory.max", "memory.limit_in_bytes"}) {
      bytes = std::min(bytes, read_limit(std::ifstream(folder / name)));
    }
  }
  return bytes;
}

}  // namespace priorgraph::parallel
