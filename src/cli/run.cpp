#include "run.hpp"

#include <cstdio>
#include <cstdlib>
#include <filesystem>

#include <fmt/core.h>
#include <nlohmann/json.hpp>
#include <sys/resource.h>

#include "priorgraph/parallel/resources.hpp"
#include "priorgraph/parallel/threads.hpp"
#include "priorgraph/parallel/traffic.hpp"
#include "priorgraph/report/page.hpp"

namespace priorgraph::cli {
namespace {

double peak_megabytes() {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return static_cast<double>(usage.ru_maxrss) * 1024 / 1e6;
}

}  // namespace

void CommonOptions::declare(Flags& flags) {
  flags.group("General")
      .add("config FILE", &config, "INI files of options; later ones, then flags, win",
           {.input = true})
      .add("device", &device, "auto takes GPUs if each rank can have one",
           {.choices = {"auto", "cpu", "cuda"}})
      .add("threads", &threads, "per rank; 0 is the rank's share of its CPUs", {.most = 4096})
      .add("seed", &seed, "for everything random")
      .add("force", &force, "replace an earlier result")
      .add("quiet", &quiet, "print errors only")
      .add("no-report", &no_report, "do not write report.html");
}

Run::Run(parallel::Comm comm, std::string command, const Flags& flags, CommonOptions options)
    : comm_(std::move(comm)),
      command_(std::move(command)),
      flags_(flags),
      options_(std::move(options)),
      log_(comm_.is_root() && !options_.quiet) {
  if (options_.threads > 0) parallel::set_thread_count(options_.threads);
  if (parallel::cpu_share(comm_).bound_to_one_core &&
      std::getenv("OMPI_COMM_WORLD_SIZE") != nullptr) {
    log_.note("mpirun has bound each rank to one core; give it --bind-to none to use the others");
  }
}

compute::DeviceChoice Run::device_choice() const {
  if (options_.device == "auto") return compute::DeviceChoice::kAuto;
  return options_.device == "cuda" ? compute::DeviceChoice::kCuda : compute::DeviceChoice::kCpu;
}

compute::Device& Run::device() {
  if (!device_) device_ = compute::open_device(comm_, device_choice());
  return *device_;
}

io::OutputOptions Run::output_options() const { return {options_.force, flags_.inputs()}; }

io::OutputFolder Run::open_results(const std::string& path, std::vector<std::string> names) const {
  names.emplace_back("run.json");
  return {comm_, path, report::with_report_files(std::move(names)), output_options()};
}

std::string Run::record() const {
  nlohmann::ordered_json inputs = nlohmann::ordered_json::array();
  for (const std::string& path : flags_.inputs()) {
    std::error_code not_a_file;
    if (!std::filesystem::exists(path, not_a_file)) continue;
    const auto bytes = std::filesystem::file_size(path, not_a_file);
    inputs.push_back({{"path", path}, {"bytes", not_a_file ? 0 : bytes}});
  }
  nlohmann::ordered_json stages = nlohmann::ordered_json::object();
  for (const auto& [stage, seconds] : log_.stage_seconds()) stages[stage] = seconds;
  const nlohmann::ordered_json record{
      {"version", PRIORGRAPH_VERSION},
      {"command", command_},
      {"options", flags_.values()},
      {"seed", options_.seed},
      {"inputs", inputs},
      {"ranks", comm_.size()},
      {"threads", parallel::thread_count()},
      {"device", device_ ? device_->name() : options_.device},
      {"detected", log_.notes()},
      {"warnings", log_.warnings()},
      {"seconds", seconds()},
      {"stage_seconds", stages},
      {"peak_memory_mb", comm_.sum(peak_megabytes())},
      {"peak_memory_mb_by_rank", comm_.gather_all(std::vector{peak_megabytes()})},
      {"sent_mb_by_rank", comm_.gather_all(std::vector{parallel::bytes_sent() / 1e6})}};
  return record.dump(2, ' ', false, nlohmann::json::error_handler_t::replace) + '\n';
}

void Run::note_cost() {
  log_.note(fmt::format("done in {:.1f} s, with a peak of {:.0f} MB", seconds(),
                        comm_.sum(peak_megabytes())));
}

double Run::seconds() const {
  return std::chrono::duration<double>(parallel::Log::Clock::now() - start_).count();
}

void Run::for_report(const std::function<void()>& work) {
  if (options_.no_report) return;
  const parallel::Log::Stage reporting(log_, "report");
  work();
}

void Run::finish(io::OutputFolder& folder) {
  const std::string text = record();
  comm_.agree([&] {
    if (!comm_.is_root()) return;
    io::write_file(folder.file("run.json"), text);
    for_report([&] { report::write_page(folder, text); });
  });
  folder.commit();
  note_cost();
}

void Run::print(const std::string& text) const {
  comm_.agree([&] {
    if (comm_.is_root() && (std::fputs(text.c_str(), stdout) < 0 || std::fflush(stdout) != 0)) {
      throw std::runtime_error("cannot write to standard output");
    }
  });
}

}  // namespace priorgraph::cli
