#include "name_match.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <unordered_map>

#include "priorgraph/io/text.hpp"

namespace priorgraph::drug {
namespace {

std::string loose_key(const std::string& name) {
  std::string key = io::title_key(name);
  for (const std::string_view prefix : {"x", "data"}) {
    if (key.starts_with(prefix) && key.find_first_of("0123456789") == prefix.size())
      return key.substr(prefix.size());
  }
  return key;
}

// Without its point and sign, a measurement such as -1.5 would pass for the sample 15.
bool is_measurement(const std::string& name) {
  return name.find_first_not_of("0123456789.,+-eE") == std::string::npos &&
         (name.starts_with('-') || name.find_first_of(".,") != std::string::npos);
}

}  // namespace

NameMatch match_names(std::span<const std::string> names, std::span<const std::string> targets) {
  std::unordered_map<std::string_view, Index> position;
  for (Index i = 0; i < std::ssize(targets); ++i) position.emplace(targets[i], i);
  std::vector<bool> named(targets.size());
  std::map<std::string, std::set<std::string_view>> loose_names;
  for (const std::string& name : names) {
    if (const auto exact = position.find(name); exact != position.end()) {
      named[exact->second] = true;
    } else if (!is_measurement(name)) {
      loose_names[loose_key(name)].insert(name);
    }
  }
  NameMatch match;
  std::map<std::string, std::vector<Index>> loose_targets;
  for (Index i = 0; i < std::ssize(targets) && !loose_names.empty(); ++i) {
    if (!named[i]) loose_targets[loose_key(targets[i])].push_back(i);
  }
  for (const auto& [key, candidates] : loose_targets) {
    const auto spellings = loose_names.find(key);
    if (key.empty() || candidates.size() > 1 || spellings == loose_names.end() ||
        spellings->second.size() > 1)
      continue;
    const std::string_view spelling = *spellings->second.begin();
    position.emplace(spelling, candidates[0]);
    named[candidates[0]] = true;
    match.respelled.push_back(std::string(spelling) + " = " + targets[candidates[0]]);
  }
  for (const std::string& name : names) {
    const auto found = position.find(name);
    match.targets.push_back(found == position.end() ? -1 : found->second);
  }
  match.found = std::ranges::count(named, true);
  return match;
}

std::vector<std::string> column_of(const io::Table& table, std::size_t column) {
  std::vector<std::string> fields;
  fields.reserve(table.rows.size());
  for (const auto& row : table.rows) fields.push_back(row[column]);
  return fields;
}

ColumnMatch match_best_column(const io::Table& table, std::span<const std::string> targets,
                              std::size_t preferred) {
  // Names stand near the front, and a wide table has thousands of columns.
  constexpr std::size_t kSearched = 32;
  ColumnMatch best{match_names(column_of(table, preferred), targets), preferred};
  for (std::size_t column = 0;
       column < std::min(table.header.size(), kSearched) && best.found < std::ssize(targets);
       ++column) {
    // R and pandas write row numbers under an empty title.
    if (column == preferred || (table.header[column].empty() && best.found > 0)) continue;
    NameMatch match = match_names(column_of(table, column), targets);
    if (match.found > best.found) best = {std::move(match), column};
  }
  return best;
}

}  // namespace priorgraph::drug
