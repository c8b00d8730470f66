#pragma once

#include <memory>
#include <string>
#include <vector>

#include "flags.hpp"
#include "priorgraph/compute/device.hpp"
#include "priorgraph/io/output.hpp"
#include "priorgraph/parallel/log.hpp"

namespace priorgraph::cli {

/// What every command takes.
struct CommonOptions {
  std::vector<std::string> config;
  std::string device = "auto";
  int threads = 0;
  std::uint64_t seed = 0;
  bool force = false;
  bool quiet = false;
  bool no_report = false;

  void declare(Flags& flags);
};

/// One invocation of the program.
class Run {
 public:
  Run(parallel::Comm comm, std::string command, const Flags& flags, CommonOptions options);

  const parallel::Comm& comm() const { return comm_; }
  const Flags& flags() const { return flags_; }
  const CommonOptions& options() const { return options_; }
  parallel::Log& log() { return log_; }

  compute::DeviceChoice device_choice() const;
  /// For all ranks together; opened on first use, which is collective.
  compute::Device& device();
  /// Protects the run's inputs, and applies --force.
  io::OutputOptions output_options() const;

  /// For these results, and for the files that finish adds. Collective.
  io::OutputFolder open_results(const std::string& path, std::vector<std::string> names) const;
  /// The text of run.json. Collective.
  std::string record() const;
  /// Does work that only report.html needs, unless --no-report was given.
  void for_report(const std::function<void()>& work);
  /// Adds run.json and report.html to the results, and commits them. Collective.
  void finish(io::OutputFolder& folder);
  /// Tells the user that the run is over, and its time and memory. Collective.
  void note_cost();
  /// Prints a result on standard output, from the root.
  void print(const std::string& text) const;

 private:
  double seconds() const;

  parallel::Comm comm_;
  std::string command_;
  const Flags& flags_;
  CommonOptions options_;
  parallel::Log log_;
  std::unique_ptr<compute::Device> device_;
  parallel::Log::Clock::time_point start_ = parallel::Log::Clock::now();
};

}  // namespace priorgraph::cli
