#include "priorgraph/drug/panel.hpp"

#include <algorithm>
#include <filesystem>
#include <set>

#include <fmt/core.h>

#include "name_match.hpp"
#include "priorgraph/compute/rows.hpp"
#include "priorgraph/compute/statistics.hpp"
#include "priorgraph/drug/profiles.hpp"
#include "priorgraph/features/labels.hpp"
#include "priorgraph/io/text.hpp"
#include "priorgraph/parallel/error.hpp"

namespace priorgraph::drug {
namespace {

using features::Factor;
using parallel::Comm;
using Texts = std::vector<std::string>;

void require_within_limits(const features::Dataset& dataset) {
  const auto values = static_cast<Index>(dataset.entries_per_cell * dataset.cell_count());
  if (dataset.cell_count() <= kMaxPanelSamples && values <= kMaxPanelValues) return;
  throw InputError(dataset.path,
                   fmt::format("{} samples with about {} stored values are past the limits for "
                               "training a drug model, {} samples and {} values",
                               dataset.cell_count(), values, kMaxPanelSamples, kMaxPanelValues));
}

Factor at_rows(const Factor& factor, std::span<const Index> rows) {
  Texts values;
  for (const Index row : rows)
    values.push_back(factor.codes[row] < 0 ? "" : factor.levels[factor.codes[row]]);
  return features::make_factor(Comm::self(), values);
}

void require_distinct(const std::string& path, const Texts& names,
                      const compute::Matrix& responses) {
  std::set<std::string_view> responding;
  for (Index row = 0; row < responses.rows; ++row) {
    if (responding.contains(names[row])) {
      throw InputError(path,
                       "has two samples named " + io::in_quotes(names[row]) +
                           "; give replicates names of their own, and their line with --group");
    }
    if (!std::isnan(compute::measured_mean(responses.row(row)))) responding.insert(names[row]);
  }
}

/// For every row of the expression file. The table names either those rows or their groups.
Responses responses_by_row(const PanelFiles& files, const Texts& names, const Factor& groups,
                           parallel::Log& log) {
  const io::Table table = io::read_table(files.response);
  if (groups.levels.empty() || count_named(table, groups.levels) <= count_named(table, names)) {
    Responses responses = read_responses(table, names, files.response_options, log);
    require_distinct(files.expression, names, responses.values);
    return responses;
  }
  log.note(files.response + ": names groups, so each cell takes the responses of its group");
  Responses responses = read_responses(table, groups.levels, files.response_options, log);
  if (std::ssize(names) * responses.values.columns > kMaxResponses) {
    throw InputError(files.response,
                     fmt::format("is past the limit of {} pairs of cell and drug", kMaxResponses));
  }
  compute::Matrix by_row(std::ssize(names), responses.values.columns, NAN);
  for (Index row = 0; row < by_row.rows; ++row) {
    if (groups.codes[row] >= 0)
      std::ranges::copy(responses.values.row(groups.codes[row]), by_row.row(row).begin());
  }
  responses.values = std::move(by_row);
  return responses;
}

void take_samples(const PanelFiles& files, const Texts& names, Panel& panel, parallel::Log& log) {
  const features::SharedGenes shared = features::match_genes(
      {&panel.dataset, 1}, features::read_gene_map(Comm::self(), files.gene_map), log);
  const ProfileReader reader(panel.dataset, shared);
  panel.genes = shared.names;
  panel.centred = reader.centred();
  panel.profiles.columns = std::ssize(shared.genes());
  log.note(files.expression + (panel.centred
                                   ? ": the genes are centred, so the values are used as they are"
                                   : ": expression is ranked within each sample"));
  Texts empty;
  reader.visit({0, panel.dataset.cell_count()},
               [&](Range block, const compute::SparseRows& profiles) {
                 for (Index row = block.begin, i = 0; row < block.end; ++row, ++i) {
                   if (std::isnan(compute::measured_mean(panel.responses.values.row(row)))) {
                     panel.without_response.push_back(names[row]);
                   } else if (profiles.row_values(i).empty()) {
                     empty.push_back(names[row]);
                   } else {
                     panel.rows.push_back(row);
                     panel.samples.push_back(names[row]);
                     panel.keys.push_back(compute::key_of(names[row]));
                     panel.profiles.append_rows(profiles, {i, i + 1});
                   }
                 }
               });
  panel.responses.values = select_rows(panel.responses.values, panel.rows);
  const auto report = [&](const std::string& path, const Texts& left_out, const char* reason) {
    if (left_out.empty()) return;
    log.warn(fmt::format("{}: {} samples are left out, as they {}: {}", path, left_out.size(),
                         reason, io::some_of(left_out, 10)));
  };
  report(files.expression, empty, "express no gene");
  report(files.expression, panel.without_response, "are unmatched or unmeasured in the responses");
  report(files.response, panel.responses.unmatched, "are unmatched in the expression file");
}

}  // namespace

Panel load_panel(const PanelFiles& files, parallel::Log& log) {
  const parallel::Log::Stage stage(log, "reading");
  features::DatasetOptions options = files.dataset;
  options.accept_scaled = true;
  Panel panel;
  panel.dataset = features::open_dataset(Comm::self(), files.expression, options, log);
  require_within_limits(panel.dataset);
  const Texts names = features::cell_names(Comm::self(), {&panel.dataset, 1});
  const Factor groups =
      files.group.empty()
          ? Factor()
          : features::read_factor(Comm::self(), {&panel.dataset, 1}, files.group, log);
  panel.responses = responses_by_row(files, names, groups, log);
  read_drug_facts(files.drugs, panel.responses.drugs, log);
  take_samples(files, names, panel, log);
  if (std::ssize(panel.samples) < kFewestTrainingSamples) {
    throw InputError(
        files.response,
        fmt::format("only {} samples have both expression and a response, and {} are needed",
                    panel.samples.size(), kFewestTrainingSamples));
  }
  if (!files.group.empty()) panel.groups = at_rows(groups, panel.rows);
  log.note(fmt::format("{} samples, {} genes and {} drugs", panel.samples.size(),
                       panel.profiles.columns, panel.responses.drugs.size()));
  return panel;
}

Factor read_sample_factor(const features::Dataset& dataset, const Texts& samples,
                          const std::string& origin, const std::string& title, parallel::Log& log) {
  if (std::error_code absent; !std::filesystem::is_regular_file(origin, absent)) {
    return features::read_factor(Comm::self(), {&dataset, 1}, origin, log);
  }
  io::Table table = io::read_table(origin);
  // The header counts as a row, in case the table has none.
  table.rows.push_back(table.header);
  const ColumnMatch match = match_best_column(table, samples);
  if (match.found == 0)
    throw InputError(origin, "names none of the samples, such as " + io::some_of(samples));
  const auto titled = table.find_column({title});
  if (!titled && table.header.size() != 2) {
    throw InputError(origin, fmt::format("has no column '{}', only {}; name one as TABLE:COLUMN",
                                         title, io::some_of(table.header, 20)));
  }
  Texts values(samples.size());
  for (std::size_t row = 0; row < table.rows.size(); ++row) {
    const std::string& value = table.rows[row][titled.value_or(1 - match.column)];
    if (match.targets[row] < 0 || io::is_missing(value)) continue;
    std::string& known = values[match.targets[row]];
    if (!known.empty() && known != value) {
      throw InputError(origin, fmt::format("gives {} both {} and {}",
                                           io::in_quotes(table.rows[row][match.column]),
                                           io::in_quotes(known), io::in_quotes(value)));
    }
    known = value;
  }
  return features::make_factor(Comm::self(), values);
}

Factor read_sample_factor(const Panel& panel, const std::string& origin, const std::string& title,
                          parallel::Log& log) {
  const Texts names = features::cell_names(Comm::self(), {&panel.dataset, 1});
  Factor factor = at_rows(read_sample_factor(panel.dataset, names, origin, title, log), panel.rows);
  if (const Index missing = std::ranges::count(factor.codes, -1); missing > 0) {
    log.warn(fmt::format("{}: gives no {} for {} of the samples", origin, title, missing));
  }
  return factor;
}

}  // namespace priorgraph::drug
