#pragma once

#include <functional>
#include <vector>

#include "priorgraph/features/gene_match.hpp"

/// A profile is a sample's expression in the form that the drug model takes. Amounts, on whatever
/// scale, become scores of their rank within the sample, so that depth, unit and log base drop out.
/// Values that were centred gene by gene, such as z-scores, have no such order and stay as they
/// are.
namespace priorgraph::drug {

/// Sums over samples, for each gene.
struct GeneMoments {
  Index samples = 0;
  std::vector<double> sums;
  std::vector<double> squares;

  explicit GeneMoments(Index genes) : sums(genes), squares(genes) {}
  void add(const compute::SparseRows& rows);
  /// Collective.
  void sum_over_ranks(const parallel::Comm& comm);

  std::vector<float> means() const;
  std::vector<float> variances() const;
};

/// Told from how few genes each row detects.
bool holds_single_cells(const features::Dataset& dataset);

/// Reads the profiles of a data set, over the genes of `shared`. Rank-local.
class ProfileReader {
 public:
  using Visitor = std::function<void(Range samples, const compute::SparseRows& profiles)>;

  /// Where the file has only some of a model's genes, `places` gives the rank, from 0, that each of
  /// its own ranks would have among all `all_genes`.
  ProfileReader(const features::Dataset& dataset, const features::SharedGenes& shared,
                const std::vector<Index>& places = {}, Index all_genes = 0);

  bool centred() const { return centred_; }
  /// The score just below a sample's `detected` most abundant genes.
  float detection_limit(Index detected) const;
  /// In blocks. A gene that was not detected, being at the sample's least value, has no entry.
  void visit(Range samples, const Visitor& visitor) const;

 private:
  compute::SparseRows read(Range samples, bool ranked) const;
  bool looks_centred() const;

  const features::Dataset& dataset_;
  const std::vector<std::int32_t>& gene_of_feature_;
  std::vector<float> score_of_rank_;
  bool centred_;
};

}  // namespace priorgraph::drug
