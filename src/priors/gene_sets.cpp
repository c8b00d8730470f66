#include "priorgraph/priors/gene_sets.hpp"

#include <algorithm>
#include <numeric>
#include <unordered_map>
#include <utility>

#include "priorgraph/io/table.hpp"
#include "priorgraph/io/text.hpp"
#include "priorgraph/parallel/error.hpp"

namespace priorgraph::priors {

GeneSets make_gene_sets(std::vector<std::pair<std::string, std::vector<std::string>>> sets) {
  std::ranges::sort(sets);
  GeneSets made;
  std::unordered_map<std::string_view, std::int32_t> numbers;
  std::vector<Index> last_set;
  for (auto& [name, genes] : sets) {
    for (const std::string& gene : genes) {
      const auto [entry, is_new] = numbers.try_emplace(gene, made.genes.size());
      if (is_new) {
        made.genes.push_back(gene);
        last_set.push_back(-1);
      }
      if (std::exchange(last_set[entry->second], made.size()) != made.size()) {
        made.members.push(entry->second, 1);
      }
    }
    made.members.end_row();
    made.names.push_back(std::move(name));
  }
  made.members.columns = std::ssize(made.genes);
  return made;
}

GeneSets read_gmt(const parallel::Comm& comm, const std::string& path) {
  if (path.empty()) return {};
  std::vector<std::pair<std::string, std::vector<std::string>>> sets;
  comm.agree([&] {
    io::for_each_row(path, [&](Index, std::vector<std::string>& fields) {
      // Shorter lines are titles, or sets with no genes.
      if (fields.size() < 3) return;
      auto& genes = sets.emplace_back(fields[0], std::vector<std::string>()).second;
      for (const std::string& gene : std::span(fields).subspan(2)) {
        if (!gene.empty()) genes.push_back(io::upper_case(gene));
      }
    });
    if (sets.empty()) {
      throw InputError(path, "has no gene sets: a GMT line holds a name, a description and genes");
    }
  });
  return make_gene_sets(std::move(sets));
}

GeneSets shuffled(const GeneSets& sets, compute::Key seed) {
  GeneSets random = sets;
  std::vector<std::int32_t> deck(sets.genes.size());
  std::iota(deck.begin(), deck.end(), 0);
  for (Index set = 0; set < sets.size(); ++set) {
    const Index first = sets.members.offsets[set];
    for (Index i = 0; first + i < sets.members.offsets[set + 1]; ++i) {
      std::swap(deck[i],
                deck[i + compute::uniform_below(compute::mix(seed, set, i), deck.size() - i)]);
      random.members.indices[first + i] = deck[i];
    }
  }
  return random;
}

void put_gene_sets(io::Parts& parts, const std::string& name, const GeneSets& sets) {
  parts.put(name + "/names", sets.names);
  parts.put(name + "/genes", sets.genes);
  parts.put(name + "/members", sets.members);
}

GeneSets get_gene_sets(const io::Parts& parts, const std::string& name) {
  GeneSets sets{parts.get<std::vector<std::string>>(name + "/names"),
                parts.get<std::vector<std::string>>(name + "/genes"),
                parts.get<compute::SparseRows>(name + "/members")};
  parts.require(
      sets.members.rows() == sets.size() && sets.members.columns == std::ssize(sets.genes), name);
  return sets;
}

}  // namespace priorgraph::priors
