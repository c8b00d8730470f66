#include "long_run.hpp"

#include "campaign_flags.hpp"
#include "priorgraph/io/fingerprint.hpp"

namespace priorgraph::cli {

void LongRunFlags::declare(Flags& flags) {
  flags.group("Long runs")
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

}  // namespace priorgraph::cli
