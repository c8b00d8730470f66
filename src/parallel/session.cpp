#include "priorgraph/parallel/session.hpp"

#include <algorithm>
#include <array>
#include <chrono>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <new>
#include <thread>

#include <petscsys.h>

#include "priorgraph/parallel/error.hpp"
#include "priorgraph/parallel/petsc.hpp"
#include "priorgraph/parallel/resources.hpp"
#include "priorgraph/parallel/threads.hpp"

namespace priorgraph::parallel {
namespace {

using Clock = std::chrono::steady_clock;
constexpr std::chrono::milliseconds kWaitForOtherRanks{3000};

// Open MPI spends a third of a second on probing networks and devices, and alone also on a daemon.
// One machine needs none of them.
void skip_cluster_start_up() {
  constexpr std::array kLauncherVariables{"OMPI_COMM_WORLD_SIZE", "PMIX_RANK", "PMI_RANK"};
  const bool alone =
      std::ranges::none_of(kLauncherVariables, [](const char* name) { return getenv(name); });
  const char* ranks = getenv("OMPI_COMM_WORLD_SIZE");
  const char* ranks_here = getenv("OMPI_COMM_WORLD_LOCAL_SIZE");
  if (alone) {
    setenv("OMPI_MCA_ess_singleton_isolated", "1", 1);
    // All such processes would share one folder, and remove it from under each other.
    setenv("OMPI_MCA_orte_create_session_dirs", "0", 1);
    setenv("OMPI_MCA_pml", "ob1", 1);
    setenv("OMPI_MCA_btl", "self", 1);
  } else if (ranks != nullptr && ranks_here != nullptr && std::string_view(ranks) == ranks_here) {
    // What the user has asked of mpirun stands.
    setenv("OMPI_MCA_pml", "ob1", 0);
  } else {
    return;
  }
  setenv("HWLOC_COMPONENTS", "-gl,-opencl,-pci,-linuxio,-x86", 0);
  setenv("HWLOC_PLUGINS_PATH", "", 0);
}

bool all_ranks_failed(const Comm& failures) {
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Ibarrier(failures.handle(), &request);
  // Later ranks wait longer, so that one of them speaks for all.
  const auto deadline =
      Clock::now() + kWaitForOtherRanks + kWaitForOtherRanks * failures.rank() / failures.size();
  int done = 0;
  while (MPI_Test(&request, &done, MPI_STATUS_IGNORE) == MPI_SUCCESS && done == 0 &&
         Clock::now() < deadline) {
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  return done != 0;
}

int report_failure(const Comm& failures, const char* message, int status) {
  const bool everywhere = all_ranks_failed(failures);
  if (!everywhere || failures.is_root()) std::fprintf(stderr, "priorgraph: error: %s\n", message);
  if (!everywhere) MPI_Abort(failures.handle(), status);
  return status;
}

int run_and_report(const std::function<int(const Comm&)>& program) {
  const Comm world(MPI_COMM_WORLD);
  // A communicator of its own, so that its barrier cannot match one of the program's collectives.
  const Comm failures = world.split(0);
  try {
    set_thread_count(cpu_share(world).threads);
    return program(world);
  } catch (const InputError& error) {
    return report_failure(failures, error.what(), 2);
  } catch (const std::bad_alloc&) {
    return report_failure(failures, "out of memory", 1);
  } catch (const std::exception& error) {
    return report_failure(failures, error.what(), 1);
  }
}

}  // namespace

int run_session(const std::function<int(const Comm&)>& program) {
  skip_cluster_start_up();
  // A limit on file size then fails the write, as a full disk does, instead of ending the process.
  std::signal(SIGXFSZ, SIG_IGN);
  int granted = 0;
  check_mpi(MPI_Init_thread(nullptr, nullptr, MPI_THREAD_SERIALIZED, &granted));
  if (granted < MPI_THREAD_SERIALIZED) {
    std::fputs("priorgraph: error: this MPI library does not allow threads\n", stderr);
    MPI_Abort(MPI_COMM_WORLD, 1);
  }
  check_petsc(PetscOptionsSetValue(nullptr, "-no_signal_handler", nullptr));
  check_petsc(PetscOptionsSetValue(nullptr, "-skip_petscrc", nullptr));
  // Newer versions would report that option as unused, on standard output.
  check_petsc(PetscOptionsSetValue(nullptr, "-options_left", "0"));
  check_petsc(PetscInitializeNoArguments());
  check_petsc(PetscPushErrorHandler(PetscReturnErrorHandler, nullptr));
  const int status = run_and_report(program);
  set_thread_count(1);
  check_petsc(PetscFinalize());
  MPI_Finalize();
  return status;
}

}  // namespace priorgraph::parallel
