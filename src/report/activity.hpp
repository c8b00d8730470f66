#pragma once

#include <span>
#include <string>
#include <vector>

#include "priorgraph/annotate/model.hpp"
#include "priorgraph/io/csv.hpp"

/// What genes, gene sets and pairs do in each type, as the text of tables. All is rank-local.
namespace priorgraph::report {

/// Expression by type.
struct TypeSummary {
  const std::vector<std::string>& names;
  const features::TypeStatistics& statistics;
  /// The types that figures have room for, ascending.
  std::vector<Index> shown;
};

/// The most common types, up to a hundred.
std::vector<Index> types_to_show(std::span<const Index> cells);

/// Each shown type's first markers, in every shown type. Types past `markers` have none.
std::string marker_dots(const TypeSummary& types, const markers::Markers& markers,
                        const std::vector<std::string>& genes);

/// The AUCell scores of some cells in one channel.
struct SetActivity {
  std::vector<std::string> names;
  /// Cells by sets.
  compute::Matrix scores;
  /// Shown types by sets: the mean score, and the share of cells that score at all.
  compute::Matrix mean;
  compute::Matrix active;
  /// The mean less that of the average type, in standard deviations among the cells.
  compute::Matrix standardised;
};

SetActivity set_activity(const compute::SparseRows& ranks, std::span<const std::int32_t> labels,
                         const TypeSummary& types, const priors::GeneSets& sets,
                         const features::GeneNames& genes);

/// A set in which a shown type stands out.
struct TopSet {
  Index set;
  /// Among the shown types.
  Index type;
};
/// Every type's first set, then every type's second, and so on. No set comes twice.
std::vector<TopSet> top_sets(const SetActivity& activity);

std::string pathway_dots(const TypeSummary& types, const SetActivity& activity,
                         std::vector<TopSet> top);

/// Each type's ten pairs whose ligand and receptor correlate most over its cells.
std::string correlated_pairs(const compute::SparseRows& cells, std::span<const std::int32_t> labels,
                             const TypeSummary& types,
                             std::span<const priors::LigandReceptorPair> pairs,
                             const features::GeneNames& genes);

/// The cosines between types, less the average type, under each of some views.
class SimilarityTable {
 public:
  /// Starts with the view of marker expression.
  SimilarityTable(const TypeSummary& types, const markers::Markers& markers);
  /// `means` has a row for each shown type.
  void add(const std::string& channel, compute::Matrix means);
  const std::string& text() const { return csv_.text(); }

 private:
  std::vector<std::string> names_;
  io::CsvWriter csv_;
};

}  // namespace priorgraph::report
