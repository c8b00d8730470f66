#include "priorgraph/drug/response_table.hpp"

#include <algorithm>
#include <map>
#include <set>

#include <fmt/core.h>

#include "name_match.hpp"
#include "priorgraph/io/text.hpp"
#include "priorgraph/parallel/error.hpp"

namespace priorgraph::drug {
namespace {

using Texts = std::vector<std::string>;

// Fewer say nothing about the spread of a drug's responses.
constexpr Index kFewestValues = 5;
constexpr double kLargestValue = 1e15;

/// Where a table holds one value.
struct Entry {
  Index sample;
  std::size_t row;
  std::size_t column;
};

/// Puts 9 before 10.
struct ShortestFirst {
  bool operator()(const std::string& a, const std::string& b) const {
    return a.size() != b.size() ? a.size() < b.size() : a < b;
  }
};

struct Layout {
  std::string description;
  /// The table's samples, and what they were matched with.
  Texts names;
  NameMatch match;
  std::map<std::string, std::vector<Entry>, ShortestFirst> entries_of_drug;
  /// Of the column of values, where there is just one.
  std::string value_title;
  bool is_long = false;
  /// Of a wide table, those that are not taken as drugs.
  Texts text_columns;
};

// By majority, so that a stray word among numbers is an error and does not hide a drug.
bool holds_numbers(const io::Table& table, std::size_t column) {
  Index lead = 0;
  for (std::size_t row = 0; row < table.rows.size(); ++row) {
    if (!io::is_missing(table.rows[row][column])) lead += table.is_number(row, column) ? 1 : -1;
  }
  return lead >= 0;
}

std::vector<std::size_t> value_columns(const io::Table& table, const std::set<std::size_t>& taken) {
  std::vector<std::size_t> columns;
  for (std::size_t column = 0; column < table.header.size(); ++column) {
    if (!taken.contains(column) && !table.header[column].empty() && holds_numbers(table, column))
      columns.push_back(column);
  }
  return columns;
}

std::size_t find_value_column(const io::Table& table, const std::string& title,
                              const std::set<std::size_t>& taken) {
  if (title.empty()) {
    if (const auto stated = std::ranges::find_if(
            table.header, [](const auto& text) { return unit_of_title(text).has_value(); });
        stated != table.header.end()) {
      return stated - table.header.begin();
    }
    if (const auto usual = table.find_column({"ic50", "response", "value"})) return *usual;
    if (const auto columns = value_columns(table, taken); columns.size() == 1) return columns[0];
  } else if (const auto named = table.find_column({title})) {
    return *named;
  }
  throw InputError(table.path, "name the column of responses with --response-column; it has " +
                                   io::some_of(table.header, 24));
}

Layout samples_in_columns(const io::Table& table, NameMatch match) {
  Layout layout{"a wide table with a row for each drug", table.header, std::move(match)};
  const std::size_t drug = find_drug_column(table).value_or(0);
  layout.names[drug].clear();
  for (std::size_t row = 0; row < table.rows.size(); ++row) {
    auto& entries = layout.entries_of_drug[table.rows[row][drug]];
    for (std::size_t column = 0; column < table.header.size(); ++column) {
      entries.push_back({column == drug ? -1 : layout.match.targets[column], row, column});
    }
  }
  return layout;
}

Layout samples_in_rows(const io::Table& table, const ColumnMatch& match, const std::string& title) {
  Layout layout{"a wide table with a column for each drug", column_of(table, match.column), match};
  const auto drug = find_drug_column(table);
  layout.is_long = drug && *drug != match.column;
  if (layout.is_long) {
    const auto dose = table.find_column({"dose", "dose_uM", "dose_nM", "concentration"});
    const std::size_t value =
        find_value_column(table, title, {match.column, *drug, dose.value_or(*drug)});
    layout.value_title = table.header[value];
    layout.description = fmt::format("a long table of {} by {}", io::in_quotes(layout.value_title),
                                     io::in_quotes(table.header[*drug]));
    for (std::size_t row = 0; row < table.rows.size(); ++row) {
      const Texts& fields = table.rows[row];
      const std::string id = dose ? fields[*drug] + "@" + fields[*dose] : fields[*drug];
      layout.entries_of_drug[id].push_back({match.targets[row], row, value});
    }
    return layout;
  }
  const auto columns = title.empty() ? value_columns(table, {match.column})
                                     : std::vector{find_value_column(table, title, {})};
  if (columns.size() == 1) layout.value_title = table.header[columns[0]];
  for (std::size_t column = 0; column < table.header.size() && title.empty(); ++column) {
    if (column != match.column && !std::ranges::binary_search(columns, column))
      layout.text_columns.push_back(table.header[column]);
  }
  for (const std::size_t column : columns) {
    auto& entries = layout.entries_of_drug[table.header[column]];
    if (!entries.empty()) {
      throw InputError(table.path, "has two columns for the drug " +
                                       io::in_quotes(table.header[column]) +
                                       "; use ids where names repeat");
    }
    for (std::size_t row = 0; row < table.rows.size(); ++row)
      entries.push_back({match.targets[row], row, column});
  }
  return layout;
}

ColumnMatch match_sample_column(const io::Table& table, std::span<const std::string> samples) {
  return match_best_column(
      table, samples,
      table.find_column({"sample", "line", "cell_line", "cell", "cosmic_id"}).value_or(0));
}

Layout find_layout(const io::Table& table, std::span<const std::string> samples,
                   const std::string& title) {
  NameMatch in_header = match_names(table.header, samples);
  const ColumnMatch in_column = match_sample_column(table, samples);
  if (in_header.found == 0 && in_column.found == 0) {
    throw InputError(
        table.path,
        fmt::format(
            "names none of the samples of the expression file, such as {}; its first column has {}",
            io::some_of(samples), io::some_of(column_of(table, 0))));
  }
  // Where drugs and samples are both numbered, the corner tells them apart.
  const bool column_is_drugs = in_header.found > 0 && find_drug_column(table) == in_column.column;
  if (in_header.found > in_column.found || column_is_drugs)
    return samples_in_columns(table, std::move(in_header));
  return samples_in_rows(table, in_column, title);
}

Unit choose_unit(const io::Table& table, const std::string& title, std::optional<Unit> stated,
                 parallel::Log& log) {
  const std::optional<Unit> titled = unit_of_title(title);
  if (stated && titled && *stated != *titled && *stated != Unit::kNone) {
    throw InputError(table.path,
                     fmt::format("the column {} is in {}, but --response-unit says {}",
                                 io::in_quotes(title), unit_name(*titled), unit_name(*stated)));
  }
  if (stated) return *stated;
  if (titled) {
    log.note(fmt::format("{}: by its title, {} is in {}", table.path, io::in_quotes(title),
                         unit_name(*titled)));
    return *titled;
  }
  log.warn(table.path +
           ": states no unit, so its values are predicted as plain numbers; for doses and calls, "
           "give --response-unit");
  return Unit::kNone;
}

double value_at(const io::Table& table, const Entry& entry, Unit unit) {
  const double value = table.number(entry.row, entry.column);
  const bool needs_log = unit != working_unit(unit);
  if (std::abs(value) > kLargestValue || (needs_log && value <= 0)) {
    throw InputError(table.path,
                     fmt::format("line {}, column {}: {} cannot be a response in the unit {}",
                                 table.lines[entry.row], io::in_quotes(table.header[entry.column]),
                                 value, unit_name(unit)));
  }
  return needs_log ? from_micromolar(value, working_unit(unit)) : value;
}

void take_values(const io::Table& table, const Layout& layout, Index samples, Responses& responses,
                 parallel::Log& log) {
  std::vector<std::map<Index, std::pair<double, int>>> sums_by_drug;
  Texts too_few;
  Index replicates = 0;
  for (const auto& [id, entries] : layout.entries_of_drug) {
    std::map<Index, std::pair<double, int>> sums;
    for (const Entry& entry : entries) {
      const double value = entry.sample < 0 ? NAN : value_at(table, entry, responses.unit);
      if (std::isnan(value)) continue;
      sums[entry.sample].first += value;
      replicates += sums[entry.sample].second++ > 0 ? 1 : 0;
    }
    if (id.empty() || std::ssize(sums) < kFewestValues) {
      too_few.push_back(id);
      continue;
    }
    responses.drugs.push_back({id});
    sums_by_drug.push_back(std::move(sums));
  }
  if (responses.drugs.empty()) {
    throw InputError(
        table.path,
        fmt::format("no drug has numbers for {} or more of the samples of the expression file",
                    kFewestValues));
  }
  if (!too_few.empty()) {
    log.warn(fmt::format("{}: {} drugs have no name or under {} values, and are left out: {}",
                         table.path, too_few.size(), kFewestValues, io::some_of(too_few)));
  }
  if (replicates > 0)
    log.note(fmt::format("{}: {} values repeat a sample and drug, and are averaged", table.path,
                         replicates));
  responses.values = compute::Matrix(samples, std::ssize(sums_by_drug), NAN);
  for (Index drug = 0; drug < responses.values.columns; ++drug) {
    for (const auto& [sample, sum] : sums_by_drug[drug])
      responses.values(sample, drug) = sum.first / sum.second;
  }
}

}  // namespace

Index count_named(const io::Table& table, std::span<const std::string> samples) {
  return std::max(match_names(table.header, samples).found,
                  match_sample_column(table, samples).found);
}

Responses read_responses(const io::Table& table, std::span<const std::string> samples,
                         const ResponseOptions& options, parallel::Log& log) {
  const Layout layout = find_layout(table, samples, options.column);
  const Index drugs = std::ssize(layout.entries_of_drug);
  if (drugs > kMaxDrugs || drugs * std::ssize(samples) > kMaxResponses) {
    throw InputError(
        table.path,
        fmt::format("{} drugs for {} samples are past the limits of {} drugs and {} pairs", drugs,
                    samples.size(), kMaxDrugs, kMaxResponses));
  }
  log.note(fmt::format("{}: read as {}, with {} drugs", table.path, layout.description, drugs));
  if (!layout.text_columns.empty()) {
    log.warn(fmt::format("{}: {} columns hold mostly text or have no title, and are left out: {}",
                         table.path, layout.text_columns.size(), io::some_of(layout.text_columns)));
  }
  if (const Texts& respelled = layout.match.respelled; !respelled.empty()) {
    log.note(fmt::format("{}: {} names match apart from case, punctuation or a prefix: {}",
                         table.path, respelled.size(), io::some_of(respelled)));
  }
  Responses responses{choose_unit(table, layout.value_title, options.unit, log)};
  take_values(table, layout, std::ssize(samples), responses, log);
  if (layout.is_long) take_drug_facts(table, responses.drugs);
  std::set<std::string> unmatched;
  for (std::size_t i = 0; i < layout.names.size(); ++i) {
    if (layout.match.targets[i] < 0 && !layout.names[i].empty()) unmatched.insert(layout.names[i]);
  }
  responses.unmatched.assign(unmatched.begin(), unmatched.end());
  return responses;
}

}  // namespace priorgraph::drug
