#include "campaign_flags.hpp"

#include <sstream>

#include <nlohmann/json.hpp>

#include "priorgraph/io/fingerprint.hpp"
#include "priorgraph/io/text.hpp"
#include "priorgraph/parallel/error.hpp"

namespace priorgraph::cli {

void GridPoint::apply(Flags& flags) const {
  try {
    flags.parse(arguments, {});
  } catch (const InputError& error) {
    throw InputError(std::string("--grid varies the model's options only: ") + error.what());
  }
}

void CampaignFlags::declare(Flags& flags) {
  flags.group("Campaign")
      .add("repeats", &repeats, "times to run, each with new seeds and random folds",
           {.least = 1, .most = 1000})
      .add("grid NAME=A,B", &grid, "values of model options, of which every combination is run")
      .add("shard I/N", &shard, "run only part I, from 0, of N parts, and keep it for --merge")
      .add("merge", &merge, "write the results from folds that shards have finished");
}

std::vector<GridPoint> CampaignFlags::grid_points() const {
  constexpr std::size_t kMostPoints = 1000;
  std::vector<GridPoint> points(1);
  for (const std::string& axis : grid) {
    const std::size_t equals = axis.find('=');
    if (equals == std::string::npos || equals + 1 == axis.size()) {
      throw InputError("--grid must be NAME=A,B,..., not " + io::in_quotes(axis));
    }
    std::vector<GridPoint> longer;
    for (const GridPoint& start : points) {
      std::istringstream values(axis.substr(equals + 1));
      for (std::string value; std::getline(values, value, ',');) {
        const std::string setting = axis.substr(0, equals + 1) + value;
        GridPoint& point = longer.emplace_back(start);
        point.label += (point.label.empty() ? "" : " ") + setting;
        point.arguments.push_back("--" + setting);
      }
      if (longer.size() > kMostPoints) throw InputError("--grid has over 1000 combinations");
    }
    points = std::move(longer);
  }
  return points;
}

evaluate::Campaign CampaignFlags::open(Run& run, const std::string& output) const {
  evaluate::CampaignOptions options{
      .output = output, .merge = merge, .device = run.device_choice()};
  if (!shard.empty()) {
    std::istringstream text(shard);
    char slash = 0;
    if (!(text >> options.shard >> slash >> options.shards) || !text.eof() || slash != '/' ||
        options.shard < 0 || options.shard >= options.shards) {
      throw InputError("--shard must be I/N, with I from 0 to N - 1, not " + io::in_quotes(shard));
    }
    if (merge) throw InputError("--shard and --merge cannot be given together");
  }
  options.fingerprint = fingerprint_of(run);
  return {run.comm(), std::move(options)};
}

std::string fingerprint_of(const Run& run) {
  nlohmann::ordered_json settings = run.flags().values();
  for (const char* without_effect :
       {"output", "device", "threads", "force", "quiet", "no-report", "shard", "merge",
        "checkpoint", "checkpoint-interval", "memory"}) {
    settings.erase(without_effect);
  }
  // Of the first release whose saved work this one can go on from.
  settings["version"] = "0.1.0";
  return io::fingerprint(run.comm(),
                         settings.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace),
                         run.flags().inputs());
}

}  // namespace priorgraph::cli
