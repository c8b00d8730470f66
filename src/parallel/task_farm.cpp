#include "priorgraph/parallel/task_farm.hpp"

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <filesystem>
#include <system_error>

#include "priorgraph/parallel/threads.hpp"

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
                Index lanes, const std::function<void(Index, Index)>& work) {
  const fs::path claims = make_claims_folder(comm, folder);
  const fs::path stop = claims / "stop";
  std::vector<std::exception_ptr> failures(lanes);
  for_each(lanes, [&](Index lane) {
    try {
      // The first round needs no claims: each lane takes the task of its own number.
      for (Index at = lane * comm.size() + comm.rank();
           at < std::ssize(tasks) && !fs::exists(stop);) {
        work(tasks[at], lane);
        at = std::max(at + 1, lanes * comm.size());
        // Making a folder is atomic, on network file systems too.
        while (at < std::ssize(tasks) && !fs::create_directory(claims / std::to_string(at))) ++at;
      }
    } catch (...) {
      failures[lane] = std::current_exception();
      std::error_code unwritable;
      fs::create_directory(stop, unwritable);
    }
  });
  comm.barrier();
  std::error_code ignored;
  if (comm.is_root()) fs::remove_all(claims, ignored);
  comm.agree([&] {
    for (const std::exception_ptr& failure : failures) {
      if (failure) std::rethrow_exception(failure);
    }
  });
}

}  // namespace priorgraph::parallel
