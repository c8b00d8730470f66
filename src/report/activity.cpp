#include "activity.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

#include "priorgraph/compute/linear_algebra.hpp"
#include "priorgraph/compute/rows.hpp"
#include "priorgraph/compute/statistics.hpp"
#include "priorgraph/features/gene_choice.hpp"
#include "priorgraph/parallel/threads.hpp"
#include "priorgraph/priors/aucell.hpp"

namespace priorgraph::report {
namespace {

using compute::Matrix;
using compute::SparseRows;

constexpr int kDigits = 3;

// So that a dot plot has about 48 columns, or one for each type.
Index columns_per_type(Index types, Index most) {
  return std::clamp<Index>(48 / std::max<Index>(types, 1), 1, most);
}

std::vector<Index> rows_of_type(std::span<const std::int32_t> labels, Index type) {
  std::vector<Index> rows;
  for (Index row = 0; row < std::ssize(labels); ++row) {
    if (labels[row] == type) rows.push_back(row);
  }
  return rows;
}

// Ligands and receptors whose genes are all in the data.
struct Complexes {
  std::map<std::string, Index> row_of;
  SparseRows genes;
};

Complexes find_complexes(std::span<const priors::LigandReceptorPair> pairs,
                         const features::GeneNames& genes) {
  std::map<std::string, std::vector<std::string>> subunits;
  for (const auto& pair : pairs) {
    for (const std::string& name : {pair.ligand, pair.receptor}) {
      if (!subunits.contains(name)) subunits[name] = priors::genes_of_complex(name);
    }
  }
  priors::SetScorer found =
      priors::make_scorer(priors::make_gene_sets({subunits.begin(), subunits.end()}), genes, 1);
  Complexes complexes{.genes = std::move(found.members)};
  for (Index row = 0; row < complexes.genes.rows(); ++row) {
    if (complexes.genes.row_indices(row).size() == subunits.at(found.names[row]).size())
      complexes.row_of[found.names[row]] = row;
  }
  return complexes;
}

// Complexes by cells. A complex is as plentiful as its scarcest subunit.
Matrix complex_levels(const SparseRows& cells, const SparseRows& subunits) {
  std::vector<std::int32_t> column_of_gene(cells.columns, -1);
  std::int32_t columns = 0;
  for (const std::int32_t gene : subunits.indices) {
    if (column_of_gene[gene] < 0) column_of_gene[gene] = columns++;
  }
  const Matrix by_gene = to_dense(transpose(map_columns(cells, column_of_gene, columns)));
  Matrix levels(subunits.rows(), cells.rows(), INFINITY);
  for (Index i = 0; i < levels.rows; ++i) {
    for (const std::int32_t gene : subunits.row_indices(i)) {
      for (Index cell = 0; cell < levels.columns; ++cell)
        levels(i, cell) = std::min(levels(i, cell), by_gene(column_of_gene[gene], cell));
    }
  }
  return levels;
}

}  // namespace

std::vector<Index> types_to_show(std::span<const Index> cells) {
  std::vector<Index> shown =
      features::top_positive(std::vector<float>(cells.begin(), cells.end()), 100);
  std::ranges::sort(shown);
  return shown;
}

std::string marker_dots(const TypeSummary& types, const markers::Markers& markers,
                        const std::vector<std::string>& genes) {
  io::CsvWriter csv;
  csv.add_row({"gene", "marker_of", "type", "mean", "share_expressing"});
  std::vector<bool> taken(genes.size());
  for (const Index owner : types.shown) {
    if (owner >= std::ssize(markers)) continue;
    Index room = columns_per_type(std::ssize(types.shown), 8);
    for (const markers::Marker& marker : markers[owner]) {
      if (taken[marker.gene]) continue;
      taken[marker.gene] = true;
      for (const Index type : types.shown) {
        csv.add(genes[marker.gene]).add(types.names[owner]).add(types.names[type]);
        csv.add(types.statistics.mean(type, marker.gene), kDigits);
        csv.add(types.statistics.expressing(type, marker.gene), kDigits).end_row();
      }
      if (--room == 0) break;
    }
  }
  return csv.text();
}

SetActivity set_activity(const SparseRows& ranks, std::span<const std::int32_t> labels,
                         const TypeSummary& types, const priors::GeneSets& sets,
                         const features::GeneNames& genes) {
  const priors::SetScorer scorer = priors::make_scorer(sets, genes);
  const Matrix zeros(std::ssize(types.shown), std::ssize(scorer.names));
  SetActivity activity{scorer.names, priors::set_scores(ranks, scorer), zeros, zeros};
  Matrix squares = zeros;
  parallel::for_each(zeros.rows, [&](Index i) {
    const std::vector<Index> rows = rows_of_type(labels, types.shown[i]);
    const float share = 1 / static_cast<float>(rows.size());
    for (const Index row : rows) {
#pragma omp simd
      for (Index set = 0; set < zeros.columns; ++set) {
        const float score = activity.scores(row, set);
        activity.mean(i, set) += share * score;
        activity.active(i, set) += score > 0 ? share : 0;
        squares(i, set) += share * score * score;
      }
    }
  });
  const std::vector<float> centre = column_means(parallel::Comm::self(), activity.mean);
  std::vector<float> scale = column_means(parallel::Comm::self(), squares);
  for (Index set = 0; set < zeros.columns; ++set)
    scale[set] = 1 / std::sqrt(std::max(scale[set] - centre[set] * centre[set], 1e-8F));
  activity.standardised = activity.mean;
  subtract_from_rows(activity.standardised, centre);
  scale_columns(activity.standardised, scale);
  return activity;
}

std::vector<TopSet> top_sets(const SetActivity& activity) {
  const Matrix& excess = activity.standardised;
  std::vector<TopSet> top;
  std::vector<bool> taken(excess.columns);
  for (Index round = 0; round < columns_per_type(excess.rows, 4); ++round) {
    for (Index type = 0; type < excess.rows; ++type) {
      Index best = -1;
      for (Index set = 0; set < excess.columns; ++set) {
        if (!taken[set] && (best < 0 || excess(type, set) > excess(type, best))) best = set;
      }
      if (best < 0) return top;
      taken[best] = true;
      top.push_back({best, type});
    }
  }
  return top;
}

std::string pathway_dots(const TypeSummary& types, const SetActivity& activity,
                         std::vector<TopSet> top) {
  std::ranges::stable_sort(top, {}, &TopSet::type);
  io::CsvWriter csv;
  csv.add_row({"pathway", "type", "mean", "standardised", "share_active"});
  for (const TopSet& one : top) {
    for (Index i = 0; i < std::ssize(types.shown); ++i) {
      csv.add(activity.names[one.set]).add(types.names[types.shown[i]]);
      for (const Matrix* values : {&activity.mean, &activity.standardised, &activity.active})
        csv.add((*values)(i, one.set), kDigits);
      csv.end_row();
    }
  }
  return csv.text();
}

std::string correlated_pairs(const SparseRows& cells, std::span<const std::int32_t> labels,
                             const TypeSummary& types,
                             std::span<const priors::LigandReceptorPair> pairs,
                             const features::GeneNames& genes) {
  const Complexes complexes = find_complexes(pairs, genes);
  std::vector<const priors::LigandReceptorPair*> usable;
  std::vector<std::pair<Index, Index>> ends;
  for (const auto& pair : pairs) {
    const auto ligand = complexes.row_of.find(pair.ligand);
    const auto receptor = complexes.row_of.find(pair.receptor);
    if (ligand == complexes.row_of.end() || receptor == complexes.row_of.end()) continue;
    // A gene on both sides would correlate with itself.
    const auto own = complexes.genes.row_indices(ligand->second);
    if (std::ranges::find_first_of(own, complexes.genes.row_indices(receptor->second)) != own.end())
      continue;
    usable.push_back(&pair);
    ends.emplace_back(ligand->second, receptor->second);
  }

  std::vector<io::CsvWriter> pieces(types.shown.size());
  parallel::for_each(std::ssize(pieces), [&](Index i) {
    const Matrix levels =
        complex_levels(select_rows(cells, rows_of_type(labels, types.shown[i])), complexes.genes);
    // In fewer cells than this, a pair correlates by chance.
    const Index fewest = std::max<Index>(5, levels.columns / 10);
    std::vector<bool> common(levels.rows);
    for (Index row = 0; row < levels.rows; ++row)
      common[row] = levels.columns - std::ranges::count(levels.row(row), 0.F) >= fewest;
    std::vector<float> correlations(ends.size());
    for (std::size_t pair = 0; pair < ends.size(); ++pair) {
      const auto [ligand, receptor] = ends[pair];
      if (!common[ligand] || !common[receptor]) continue;
      correlations[pair] = std::fmax(compute::pearson(levels.row(ligand), levels.row(receptor)), 0);
    }
    for (const Index pair : features::top_positive(correlations, 10)) {
      pieces[i].add(types.names[types.shown[i]]).add(usable[pair]->ligand);
      pieces[i].add(usable[pair]->receptor).add(correlations[pair], kDigits);
      pieces[i].add(levels.columns).end_row();
    }
  });
  std::string text = "type,ligand,receptor,correlation,cells\n";
  for (const io::CsvWriter& piece : pieces) text += piece.text();
  return text;
}

SimilarityTable::SimilarityTable(const TypeSummary& types, const markers::Markers& markers)
    : names_(compute::select_rows(types.names, types.shown)) {
  csv_.add("channel").add("type");
  for (const std::string& name : names_) csv_.add(name);
  csv_.end_row();
  const std::vector<std::int32_t> genes = markers::marker_genes(markers);
  add("expression", select_block(types.statistics.mean, types.shown,
                                 std::vector<Index>(genes.begin(), genes.end())));
}

void SimilarityTable::add(const std::string& channel, Matrix means) {
  subtract_from_rows(means, column_means(parallel::Comm::self(), means));
  normalise_rows(means);
  const Matrix columns = transpose(means);
  const compute::Precise cosines = cross_product(parallel::Comm::self(), columns, columns);
  for (Index i = 0; i < cosines.rows; ++i) {
    csv_.add(channel).add(names_[i]);
    for (const double cosine : cosines.row(i)) csv_.add(std::round(1000 * cosine) / 1000);
    csv_.end_row();
  }
}

}  // namespace priorgraph::report
