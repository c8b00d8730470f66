#include "priorgraph/parallel/task_farm.hpp"

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <filesystem>
#include <system_error>

namespace priorgraph::parallel {
namespace {

namespace fs = std::filesystem;

// New for each call, so that neither a killed run's claims nor another job's count.
fs::path make_claims_folder(const Comm& comm, const std::string& folder) {
  std::string name = fs::path(folder) / "claims-XXXXXX";
  comm.agree([&] {
    if (comm.is_root() && mkdtemp(name.data()) == nullptr) {
      throw std::system_error(errno, std::generic_category(), folder);
    }
  });
  comm.broadcast(name);
  return name;
}

}  // namespace

void farm_tasks(const Comm& comm, std::span<const Index> tasks, const std::string& folder,
                const std::function<void(Index)>& work) {
  const fs::path claims = make_claims_folder(comm, folder);
  const fs::path stop = claims / "stop";
  std::exception_ptr failure;
  try {
    // The first round needs no claims: each rank takes the task of its own number.
    for (Index at = comm.rank(); at < std::ssize(tasks) && !fs::exists(stop);) {
      work(tasks[at]);
      at = std::max<Index>(at + 1, comm.size());
      // Making a folder is atomic, on network file systems too.
      while (at < std::ssize(tasks) && !fs::create_directory(claims / std::to_string(at))) ++at;
    }
  } catch (...) {
    failure = std::current_exception();
  }
  std::error_code ignored;
  if (failure) fs::create_directory(stop, ignored);
  comm.barrier();
  if (comm.is_root()) fs::remove_all(claims, ignored);
  comm.agree([&] {
    if (failure) std::rethrow_exception(failure);
  });
}

}  // namespace priorgraph::parallel
