#include "long_run.hpp"

#include <cmath>

#include <fmt/core.h>

#include "campaign_flags.hpp"
#include "priorgraph/io/fingerprint.hpp"
#include "priorgraph/parallel/error.hpp"
#include "priorgraph/parallel/resources.hpp"

namespace priorgraph::cli {
namespace {

constexpr double kGigabyte = 1e9;
// The estimate errs by about a fifth, so only a job that is clearly too large is refused.
constexpr double kLeastShareOfEstimate = 0.8;

std::string suggest_ranks(const annotate::Footprint& footprint, double node_bytes) {
  const double room = kLeastShareOfEstimate * node_bytes - footprint.on_each_rank;
  if (room <= 0) return "it needs nodes with more memory";
  const double ranks = std::max(std::ceil(footprint.shared / room), 1.0);
  return fmt::format("suggested: {:.0f} rank{}, one to a node, with a thread for each core", ranks,
                     ranks > 1 ? "s or more" : "");
}

}  // namespace

void LongRunFlags::declare(Flags& flags) {
  flags.group("Long runs")
      .add("dry-run", &dry_run, "estimate the memory, suggest ranks, and stop")
      .add("memory GB", &memory_gb, "what a node may use; 0 asks the machine and its control group",
           {.most = 1e6})
      .add("checkpoint DIR", &folder, "where work is saved; by default OUTPUT.checkpoint")
      .add("checkpoint-interval S", &interval,
           "save after a stage or epoch if this many seconds have passed", {.most = 1e9});
}

io::Checkpoints LongRunFlags::checkpoints(const Run& run, const std::string& output) const {
  const std::filesystem::path path = std::filesystem::absolute(output).lexically_normal();
  const std::string beside_output =
      (path.has_filename() ? path : path.parent_path()).string() + ".checkpoint";
  const auto stamp = [&run] { return io::modification_stamp(run.comm(), run.flags().inputs()); };
  // The content is read at the first save. Work on what it has replaced must not pass for its own.
  const auto fingerprint = [&run, stamp, at_start = stamp()] {
    const std::string digits = fingerprint_of(run);
    return stamp() == at_start ? digits : digits + "-changed-" + at_start;
  };
  return {run.comm(), folder.empty() ? beside_output : folder, fingerprint,
          std::chrono::duration<double>(interval)};
}

bool LongRunFlags::admit(Run& run, const annotate::Footprint& footprint) const {
  const parallel::Comm& comm = run.comm();
  const double limit = memory_gb > 0 ? memory_gb * kGigabyte : parallel::memory_limit();
  const double on_node = comm.node().sum(footprint.per_rank(comm.size()));
  const double on_gpu = footprint.shared_on_gpus / comm.size();
  const std::string estimate = fmt::format(
      "about {:.2f} GB on each rank and {:.2f} GB on this node, which has {:.2f} GB; {}",
      footprint.per_rank(comm.size()) / kGigabyte, on_node / kGigabyte, limit / kGigabyte,
      suggest_ranks(footprint, limit));
  if (dry_run) {
    run.print(fmt::format(
        "Memory with {} rank{}: {}.\nWith GPUs: about {:.2f} GB of theirs in all.\n", comm.size(),
        comm.size() > 1 ? "s" : "", estimate, footprint.shared_on_gpus / kGigabyte));
    return false;
  }
  const auto free_on_gpu = run.device().free_memory();
  comm.agree([&] {
    if (kLeastShareOfEstimate * on_node > limit)
      throw InputError("the job does not fit in memory: it needs " + estimate);
    if (free_on_gpu && kLeastShareOfEstimate * on_gpu > *free_on_gpu) {
      throw InputError(
          fmt::format("the job needs about {:.1f} GB on each GPU, but {:.1f} GB are free; use more "
                      "GPUs or --device cpu",
                      on_gpu / kGigabyte, *free_on_gpu / kGigabyte));
    }
  });
  return true;
}

}  // namespace priorgraph::cli
