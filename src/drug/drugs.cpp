#include "priorgraph/drug/drugs.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "name_match.hpp"
#include "priorgraph/io/text.hpp"
#include "priorgraph/parallel/error.hpp"

namespace priorgraph::drug {
namespace {

using Column = std::optional<std::size_t>;

Column top_dose_column(const io::Table& table) {
  return table.find_column({"max_conc_uM", "max_conc_micromolar", "max_conc", "max_dose_uM",
                            "max_dose", "top_dose_uM", "top_dose"});
}

double dose_at(const io::Table& table, std::size_t row, Column column) {
  const double dose = column ? table.number(row, *column) : NAN;
  if (dose <= 0 || std::isinf(dose)) {
    throw InputError(table.path, fmt::format("line {}: a dose must be above 0 uM, not {}",
                                             table.lines[row], dose));
  }
  return dose;
}

}  // namespace

Column find_drug_column(const io::Table& table) {
  return table.find_column(
      {"drug_id", "compound_id", "drug", "compound", "drug_name", "compound_name", "treatment"});
}

Index take_drug_facts(const io::Table& table, std::vector<Drug>& drugs) {
  std::vector<std::string> ids(drugs.size());
  std::ranges::transform(drugs, ids.begin(), &Drug::id);
  const ColumnMatch match = match_best_column(table, ids, find_drug_column(table).value_or(0));
  const Column name = table.find_column({"drug_name", "name"});
  const Column top = top_dose_column(table);
  const Column lowest = table.find_column(
      {"min_conc_uM", "min_conc_micromolar", "min_conc", "min_dose_uM", "min_dose"});
  std::vector<Drug> listed(drugs.size());
  for (std::size_t row = 0; row < table.rows.size(); ++row) {
    if (match.targets[row] < 0) continue;
    Drug& facts = listed[match.targets[row]];
    if (name) facts.name = table.rows[row][*name];
    facts.top_dose = std::fmax(facts.top_dose, dose_at(table, row, top));
    facts.lowest_dose = std::fmin(facts.lowest_dose, dose_at(table, row, lowest));
  }
  for (std::size_t i = 0; i < drugs.size(); ++i) {
    if (!listed[i].name.empty()) drugs[i].name = listed[i].name;
    if (!std::isnan(listed[i].top_dose)) drugs[i].top_dose = listed[i].top_dose;
    if (!std::isnan(listed[i].lowest_dose)) drugs[i].lowest_dose = listed[i].lowest_dose;
  }
  return match.found;
}

void read_drug_facts(const std::string& path, std::vector<Drug>& drugs, parallel::Log& log) {
  if (path.empty()) return;
  const io::Table table = io::read_table(path);
  const Index listed = take_drug_facts(table, drugs);
  if (listed == 0) {
    throw InputError(path, "lists none of the drugs, such as " + io::in_quotes(drugs[0].id));
  }
  log.note(fmt::format("{}: lists {} of the {} drugs", path, listed, drugs.size()));
  if (!top_dose_column(table)) log.warn(path + ": has no column of top doses, such as max_conc_uM");
}

}  // namespace priorgraph::drug
