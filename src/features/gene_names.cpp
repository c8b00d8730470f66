#include "gene_names.hpp"

#include <algorithm>
#include <map>
#include <optional>

#include "priorgraph/io/text.hpp"
#include "priorgraph/parallel/error.hpp"

namespace priorgraph::features {
namespace {

using Names = std::vector<std::string>;
using Words = std::initializer_list<std::string_view>;

constexpr std::string_view kDigits = "0123456789";

bool is_one_of(std::string_view word, Words words) {
  return std::ranges::find(words, word) != words.end();
}
bool contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string::npos;
}
bool is_number(std::string_view name) {
  return !name.empty() && name.find_first_not_of(kDigits) == std::string::npos;
}

/// The length of the Ensembl id that `name` starts with, or 0.
std::size_t ensembl_length(std::string_view name) {
  constexpr std::size_t kIdDigits = 11;
  if (!name.starts_with("ENS")) return 0;
  const std::size_t digits = std::min(name.find_first_of(kDigits), name.size());
  const std::size_t end = std::min(name.find_first_not_of(kDigits, digits), name.size());
  return end - digits == kIdDigits ? end : 0;
}

/// Takes a prefix such as "GRCH38_" or "MM10___" off a clean name, and returns its genome.
std::string take_genome_prefix(std::string& name, const std::string& stated_genome) {
  const std::size_t end = name.find('_');
  if (end == std::string::npos) return "";
  std::string prefix = name.substr(0, end);
  if (prefix != stated_genome &&
      !is_one_of(prefix, {"HUMAN", "MOUSE", "HG19", "HG38", "GRCH37", "GRCH38", "MM9", "MM10",
                          "MM39", "GRCM38", "GRCM39"})) {
    return "";
  }
  name = clean_gene_name(name.substr(std::min(name.find_first_not_of('_', end), name.size())));
  return prefix;
}

/// The halves of "TP53 (7157)", "TP53|7157", "TP53__CHR17", "ENSG..._TP53" or "TP53_ENSG...".
std::optional<std::pair<std::string, std::string>> halves_of(std::string_view name) {
  if (name.ends_with(')')) name.remove_suffix(1);
  for (const std::string_view mark : {" (", "|", "__", "_", ":", " "}) {
    const std::size_t at = name.find(mark);
    if (at == std::string::npos) continue;
    const std::string_view right = name.substr(at + mark.size());
    if (mark.size() == 2 || mark == "|" || ensembl_length(name) > 0 || ensembl_length(right) > 0) {
      return std::pair(clean_gene_name(name.substr(0, at)), clean_gene_name(right));
    }
  }
  return std::nullopt;
}

template <class Test>
bool mostly(const Names& names, Test test) {
  // A spread of a few hundred names is enough to tell.
  const std::size_t step = names.size() / 500 + 1;
  Index votes = 0;
  for (std::size_t i = 0; i < names.size(); i += step) {
    if (!names[i].empty()) votes += test(names[i]) ? 1 : -1;
  }
  return votes > 0;
}

void split_compound_names(GeneNames& namings) {
  Names& names = namings[0].names;
  if (!mostly(names, [](const auto& name) { return halves_of(name).has_value(); })) return;
  io::NameColumn right{namings[0].title + ", second part", Names(names.size())};
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (auto halves = halves_of(names[i])) std::tie(names[i], right.names[i]) = *halves;
  }
  if (are_ids(names) || are_ids(right.names)) namings.push_back(std::move(right));
}

/// Row numbers or gene lengths would match another file's by accident. Entrez ids run far higher.
bool are_meaningless_numbers(const io::NameColumn& naming, bool is_index) {
  if (!mostly(naming.names, is_number)) return false;
  const std::string title = io::title_key(naming.title);
  const bool titled_as_ids = is_index || contains(title, "entrez") || contains(title, "ncbi") ||
                             title.ends_with("id") || title.ends_with("ids");
  return !titled_as_ids ||
         std::ranges::none_of(naming.names, [](const auto& name) { return name.size() > 5; });
}

void put_symbols_first(GeneNames& namings) {
  const auto are_symbols = [](const io::NameColumn& naming) {
    return !are_ids(naming.names) &&
           2 * std::ranges::count(naming.names, "") < std::ssize(naming.names);
  };
  auto symbols = std::ranges::find_if(namings, [&](const io::NameColumn& naming) {
    return is_one_of(io::title_key(naming.title),
                     {"symbol", "symbols", "genesymbol", "genesymbols", "featurename", "gene",
                      "genename", "genenames", "geneshortname"}) &&
           are_symbols(naming);
  });
  if (symbols == namings.end()) symbols = std::ranges::find_if(namings, are_symbols);
  if (symbols == namings.end() || symbols == namings.begin()) return;
  for (std::size_t i = 0; i < symbols->names.size(); ++i) {
    if (symbols->names[i].empty()) symbols->names[i] = namings[0].names[i];
  }
  std::rotate(namings.begin(), symbols, symbols + 1);
}

GeneNames choose_namings(const std::string& path, const io::FeatureTable& features,
                         const std::string& column) {
  GeneNames namings;
  Names titles;
  for (const io::NameColumn& naming : features.namings) {
    const bool is_index = titles.empty();
    titles.push_back(naming.title);
    if (column.empty() ? are_meaningless_numbers(naming, is_index)
                       : column != naming.title && !(is_index && column == "index"))
      continue;
    namings.push_back(naming);
    for (std::string& name : namings.back().names) name = clean_gene_name(name);
  }
  if (!namings.empty()) return namings;
  if (column.empty()) {
    throw InputError(path, "its genes have only numbers, such as " +
                               io::some_of(features.namings[0].names) +
                               "; if these are ids, pass --gene-column index");
  }
  throw InputError(path, "has no gene column " + io::in_quotes(column) + "; genes are named in " +
                             io::some_of(titles, 12));
}

bool is_named_as_non_gene(std::string_view name) {
  const auto starts = [&](std::string_view prefix) { return name.starts_with(prefix); };
  const bool is_peak = starts("CHR") && contains(name, ":") && contains(name, "-");
  return is_peak || contains(name, "TOTALSEQ") || name.ends_with("_ADT") ||
         name.ends_with("-ADT") ||
         std::ranges::any_of(Words{"AB_", "ADT_", "ADT-", "HTO_", "HTO-", "HASHTAG", "ERCC-0",
                                   "ERCC_0", "ERCC.0", "__"},
                             starts);
}

/// Where some features are marked as expression, only those are genes. Otherwise the column may
/// hold biotypes, so only the kinds known to be something else are dropped.
void mark_other_kinds(const Names& kinds, std::vector<bool>& is_gene) {
  std::map<std::string_view, std::string> keys;
  for (const std::string& kind : kinds) {
    if (!keys.contains(kind)) keys[kind] = io::title_key(kind);
  }
  const auto is_expression = [](const std::string& key) {
    return key == "gex" || key == "rna" || (key.starts_with("gene") && key.ends_with("expression"));
  };
  const bool marked =
      std::ranges::any_of(keys, [&](const auto& kind) { return is_expression(kind.second); });
  for (std::size_t i = 0; i < kinds.size(); ++i) {
    const std::string& key = keys[kinds[i]];
    const bool other =
        key.ends_with("capture") || is_one_of(key, {"peaks", "atac", "adt", "hto", "antibody",
                                                    "protein", "proteinexpression", "spikein"});
    if (marked && !io::is_missing(kinds[i]) ? !is_expression(key) : other) is_gene[i] = false;
  }
}

/// Two species would be merged by name, so one must be chosen. A virus or a transgene may stay.
void mark_other_genomes(const std::string& path, const Names& genomes,
                        const io::FileOptions& options, std::vector<bool>& is_gene) {
  std::map<std::string, Index> sizes;
  for (std::size_t i = 0; i < genomes.size(); ++i) {
    if (is_gene[i] && !genomes[i].empty()) ++sizes[genomes[i]];
  }
  Names present;
  Index large = 0;
  for (const auto& [genome, size] : sizes) {
    present.push_back(genome);
    large += 20 * size > std::ssize(genomes) ? 1 : 0;
  }
  if (options.genome.empty() ? large <= 1 : sizes.empty()) return;
  const std::string key = io::choose_genome(path, present, options);
  for (std::size_t i = 0; i < genomes.size(); ++i) is_gene[i] = is_gene[i] && genomes[i] == key;
}

}  // namespace

std::string clean_gene_name(std::string_view name) {
  name = io::trimmed(name);
  if (io::is_missing(name)) return "";
  std::string clean = io::upper_case(name);
  const std::size_t id = ensembl_length(clean);
  if (id > 0 && id < clean.size() && clean[id] == '.') {
    clean.erase(id, clean.find_first_not_of(kDigits, id + 1) - id);
  }
  return clean;
}

bool are_ids(const Names& names) {
  return mostly(names,
                [](const auto& name) { return ensembl_length(name) > 0 || is_number(name); });
}

GeneNames name_genes(const std::string& path, const io::FeatureTable& features,
                     const DatasetOptions& options) {
  GeneNames namings = choose_namings(path, features, options.gene_column);
  const std::size_t count = namings[0].names.size();
  std::vector<bool> is_gene(count, true);
  Names genomes(count);
  for (std::size_t i = 0; i < count; ++i) {
    if (!features.genomes.empty()) genomes[i] = clean_gene_name(features.genomes[i]);
    for (io::NameColumn& naming : namings) {
      std::string prefix = take_genome_prefix(naming.names[i], genomes[i]);
      if (genomes[i].empty()) genomes[i] = std::move(prefix);
    }
    is_gene[i] = !is_named_as_non_gene(namings[0].names[i]);
  }
  mark_other_kinds(features.kinds, is_gene);
  mark_other_genomes(path, genomes, options.file, is_gene);
  split_compound_names(namings);
  put_symbols_first(namings);
  for (std::size_t i = 0; i < count; ++i) {
    if (is_gene[i] && !namings[0].names[i].empty() && !is_named_as_non_gene(namings[0].names[i]))
      continue;
    for (io::NameColumn& naming : namings) naming.names[i].clear();
  }
  return namings;
}

}  // namespace priorgraph::features
