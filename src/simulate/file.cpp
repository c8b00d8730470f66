#include "priorgraph/simulate/file.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "priorgraph/io/h5ad_writer.hpp"

namespace priorgraph::simulate {
namespace {

// The ranks write blocks of about this many counts.
constexpr double kBlockEntries = 2e6;

std::vector<io::CellColumn> describe_cells(const Experiment& experiment, Range cells) {
  io::Categories types;
  io::Categories batches;
  for (const CellType& type : experiment.atlas().types) types.levels.push_back(type.name);
  for (Index batch = 0; batch < experiment.options().batches; ++batch) {
    batches.levels.push_back(fmt::format("s{}_batch{}", experiment.options().seed, batch + 1));
  }
  for (Index cell = cells.begin; cell < cells.end; ++cell) {
    types.codes.push_back(static_cast<std::int32_t>(experiment.type_of(cell)));
    batches.codes.push_back(static_cast<std::int32_t>(experiment.batch_of(cell)));
  }
  return {{"cell_type", std::move(types)}, {"batch", std::move(batches)}};
}

}  // namespace

std::vector<std::string> name_genes(std::vector<std::string> known, Index count) {
  const auto shuffled = [](const std::string& name) {
    return std::pair(compute::key_of(name), std::string_view(name));
  };
  std::ranges::sort(known, {}, shuffled);
  known.erase(std::unique(known.begin(), known.end()), known.end());
  known.resize(std::min(count, std::ssize(known)));
  std::ranges::sort(known);
  std::vector<std::string> names = known;
  for (Index number = 1; std::ssize(names) < count; ++number) {
    std::string name = fmt::format("SIM{:05}", number);
    if (!std::ranges::binary_search(known, name)) names.push_back(std::move(name));
  }
  return names;
}

void write_experiment(const parallel::Comm& comm, const std::string& path,
                      const Experiment& experiment, const std::vector<io::NameColumn>& genes,
                      bool gzip, parallel::Log& log) {
  const ExperimentOptions& options = experiment.options();
  const Range mine = comm.share(options.cells);
  // The seed keeps the names apart when several files make one reference.
  std::vector<std::string> names;
  names.reserve(mine.size());
  for (Index cell = mine.begin; cell < mine.end; ++cell) {
    names.push_back(fmt::format("s{}_{}", options.seed, cell + 1));
  }
  const io::StreamedMatrix counts{
      .make =
          [&](Range cells) {
            log.progress(cells.begin, options.cells);
            return experiment.counts(cells);
          },
      .block_cells =
          std::clamp<Index>(static_cast<Index>(kBlockEntries / options.expressed), 1, 8192),
      .gzip = gzip};
  io::write_h5ad(comm, path, {counts}, {.namings = genes}, names,
                 {.columns = describe_cells(experiment, mine)});
}

}  // namespace priorgraph::simulate
