#include "gene_route.hpp"

#include <algorithm>
#include <tuple>

#include "gene_names.hpp"
#include "priorgraph/io/text.hpp"

namespace priorgraph::features {
namespace {

using Names = std::vector<std::string>;

bool is_loose_punctuation(char c) { return c == '_' || c == '.'; }

std::string with_hyphens(std::string name) {
  std::ranges::replace_if(name, is_loose_punctuation, '-');
  return name;
}

Route count_genes(std::vector<std::int32_t> gene_of_feature, std::string description) {
  std::vector<bool> reached;
  for (const std::int32_t gene : gene_of_feature) {
    if (gene >= std::ssize(reached)) reached.resize(2 * gene + 1);
    if (gene >= 0) reached[gene] = true;
  }
  return {std::move(gene_of_feature), std::ranges::count(reached, true), std::move(description)};
}

/// The best pair of a naming of `from` and one of `to`.
struct Pairing {
  std::size_t from = 0;
  std::size_t to = 0;
  Route route;
};

/// Ties go to earlier namings, and among those of `to` first to `favourite`.
Pairing pair_namings(const GeneNames& from, const GeneNames& to, std::size_t favourite = 0) {
  Pairing best{.route = {.genes = -1}};
  for (std::size_t step = 0; step < to.size(); ++step) {
    const std::size_t target = (favourite + step) % to.size();
    const GeneIndex index(to[target]);
    for (std::size_t source = 0; source < from.size(); ++source) {
      std::vector<std::int32_t> found;
      for (const std::string& name : from[source].names) found.push_back(index.find(name));
      Route route =
          count_genes(std::move(found), "its names in " + io::in_quotes(from[source].title));
      if (route.genes > best.route.genes) best = {source, target, std::move(route)};
    }
  }
  return best;
}

/// For each name in one column of the map, its best row among those that are `usable`: one that
/// keeps the name, else the best supported, else the first target in the alphabet.
template <class Usable>
std::unordered_map<std::string_view, std::size_t> best_rows(const GeneMap& map, std::size_t from,
                                                            std::size_t to, Usable usable) {
  const Names& sources = map.columns[from].names;
  const Names& targets = map.columns[to].names;
  const auto order = [&](std::size_t row) {
    return std::tuple(sources[row] != targets[row], -map.ranks[row],
                      std::string_view(targets[row]));
  };
  std::unordered_map<std::string_view, std::size_t> rows;
  for (std::size_t row = 0; row < sources.size(); ++row) {
    if (sources[row].empty() || targets[row].empty() || !usable(row)) continue;
    std::size_t& best = rows.try_emplace(sources[row], row).first->second;
    if (order(row) < order(best)) best = row;
  }
  return rows;
}

}  // namespace

GeneIndex::GeneIndex(const io::NameColumn& naming) {
  genes_.reserve(naming.names.size());
  std::vector<std::pair<std::string, std::int32_t>> loose;
  for (std::int32_t gene = 0; gene < std::ssize(naming.names); ++gene) {
    const std::string& names = naming.names[gene];
    for (std::size_t begin = 0, end = 0; begin < names.size(); begin = end + 1) {
      end = std::min(names.find(kNameSeparator, begin), names.size());
      std::string name = names.substr(begin, end - begin);
      if (std::ranges::any_of(name, is_loose_punctuation))
        loose.emplace_back(with_hyphens(name), gene);
      genes_.try_emplace(std::move(name), gene);
    }
  }
  genes_.insert(loose.begin(), loose.end());
}

std::int32_t GeneIndex::find(const std::string& name) const {
  if (name.empty()) return -1;
  auto found = genes_.find(name);
  if (found == genes_.end()) found = genes_.find(with_hyphens(name));
  return found == genes_.end() ? -1 : found->second;
}

Route find_route(const GeneNames& features, const GeneNames& genes, const GeneMap& map) {
  Route direct = pair_namings(features, genes).route;
  if (map.columns.empty()) return direct;
  const Pairing exit = pair_namings(map.columns, genes);
  const Pairing entry = pair_namings(features, map.columns, exit.from);
  if (entry.to == exit.from) return direct;

  const std::vector<std::int32_t>& gene_of_row = exit.route.gene_of_feature;
  const auto rows =
      best_rows(map, entry.to, exit.from, [&](std::size_t row) { return gene_of_row[row] >= 0; });
  std::vector<std::int32_t> mapped = direct.gene_of_feature;
  for (std::size_t feature = 0; feature < mapped.size(); ++feature) {
    const auto row = rows.find(features[entry.from].names[feature]);
    if (row != rows.end()) mapped[feature] = gene_of_row[row->second];
  }
  Route through_map =
      count_genes(std::move(mapped), entry.route.description + ", mapped from " +
                                         io::in_quotes(map.columns[entry.to].title) + " to " +
                                         io::in_quotes(map.columns[exit.from].title));
  return through_map.genes > direct.genes ? through_map : direct;
}

GeneNames with_symbols(GeneNames features, const GeneMap& map) {
  if (map.columns.empty() || !are_ids(features[0].names)) return features;
  const Pairing entry = pair_namings(features, map.columns);
  // In a table of two species, "mouse_ensembl" goes with "mouse_symbol".
  const std::string& id_title = map.columns[entry.to].title;
  const auto kinship = [&](const io::NameColumn& column) {
    return are_ids(column.names)
               ? -1
               : std::ranges::mismatch(id_title, column.title).in1 - id_title.begin();
  };
  const auto symbols = std::ranges::max_element(map.columns, {}, kinship);
  if (entry.route.genes == 0 || kinship(*symbols) < 0) return features;

  const auto rows =
      best_rows(map, entry.to, symbols - map.columns.begin(), [](std::size_t) { return true; });
  io::NameColumn naming{symbols->title, features[0].names};
  for (std::size_t feature = 0; feature < naming.names.size(); ++feature) {
    const auto row = rows.find(features[entry.from].names[feature]);
    if (row != rows.end()) naming.names[feature] = symbols->names[row->second];
  }
  features.insert(features.begin(), std::move(naming));
  return features;
}

}  // namespace priorgraph::features
