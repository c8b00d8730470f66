#include "priorgraph/drug/query.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include <fmt/core.h>

#include "priorgraph/compute/rows.hpp"
#include "priorgraph/compute/statistics.hpp"
#include "priorgraph/parallel/error.hpp"

namespace priorgraph::drug {
namespace {

using compute::Matrix;
using compute::SparseRows;
using Numbers = std::vector<std::int32_t>;

// With fewer samples, their means say too little about each gene's usual level.
constexpr Index kSmallestCohort = 20;

/// Where the genes that the query has stand among all the model's, by their usual level.
std::vector<Index> usual_places(std::span<const float> means, const Numbers& gene_of_model_gene) {
  std::vector<Index> order(means.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](Index gene) { return -means[gene]; });
  std::vector<Index> places;
  for (Index place = 0; place < std::ssize(order); ++place) {
    if (gene_of_model_gene[order[place]] >= 0) places.push_back(place);
  }
  return places;
}

/// The query as a whole against the training samples, over the features that it has.
struct Comparison {
  /// The share of the features' weight.
  double present = 0;
  /// Root mean squares in training deviations: of the query's means, and of its values.
  double shift = 0;
  double spread = 0;
  /// The correlation of the genes' levels; 1 where the model's genes hardly differ in level.
  double resemblance = 1;
};

Comparison compare(const Model& model, const GeneScaling& cohort,
                   const Numbers& gene_of_model_gene) {
  Comparison comparison;
  std::vector<float> usual;
  std::vector<float> seen;
  double variance = 0;
  for (std::size_t feature = 0; feature < model.scaling.chosen.size(); ++feature) {
    const Index gene = model.scaling.chosen[feature];
    if (gene_of_model_gene[gene] < 0) continue;
    const double deviation = model.scaling.deviations[gene];
    usual.push_back(model.scaling.means[gene]);
    seen.push_back(cohort.means[gene]);
    const double shift = std::min(9.0, std::pow((seen.back() - usual.back()) / deviation, 2));
    comparison.present += std::pow(model.kernel.weights[feature], 2);
    comparison.shift += shift;
    comparison.spread += shift + std::pow(cohort.deviations[gene] / deviation, 2);
    variance += deviation * deviation;
  }
  comparison.shift = std::sqrt(comparison.shift / usual.size());
  comparison.spread = std::sqrt(comparison.spread / usual.size());
  const double level = compute::measured_mean(usual);
  const double between = std::inner_product(usual.begin(), usual.end(), usual.begin(), 0.0) -
                         level * level * usual.size();
  if (between > variance) comparison.resemblance = compute::pearson(usual, seen);
  return comparison;
}

void check_genes(const std::string& path, const Comparison& comparison, parallel::Log& log) {
  const std::string found =
      fmt::format("its genes carry {:.0f} % of the model's weight", 100 * comparison.present);
  if (comparison.present < 0.3)
    throw InputError(path,
                     found + ", and 30 % are needed; train on the genes that both files have");
  if (comparison.present < 0.8)
    log.warn(
        path + ": " + found +
        ", so predictions lean towards each drug's mean; train on the genes that both files have");
}

/// Whether the query's genes must be standardised among its own samples.
bool needs_own_scaling(const TrainedModel& trained, const features::Dataset& dataset, bool centred,
                       const Comparison& comparison, parallel::Log& log) {
  const bool cells = holds_single_cells(dataset);
  const bool is_cohort =
      dataset.cell_count() >= kSmallestCohort && (!cells || trained.single_cells);
  std::string difference;
  if (centred != trained.centred) {
    difference =
        centred ? "its genes are centred, like z-scores, but the model was trained on amounts"
                : "it holds amounts, but the model was trained on centred genes, like z-scores";
    if (!is_cohort) {
      throw InputError(
          dataset.path,
          fmt::format("{}. Only {} or more samples like the training samples, not {}, can be "
                      "brought onto that scale; train on expression of this kind",
                      difference, kSmallestCohort, cells ? "single cells" : "fewer"));
    }
  } else if (!centred && !(comparison.resemblance > 0.2)) {
    throw InputError(dataset.path,
                     "the genes that it expresses most are not those of the training samples; "
                     "check its gene names, and that its genes were not scaled one by one");
  } else if (cells && !trained.single_cells) {
    log.warn(
        "the model was trained on bulk samples, so its intervals are not calibrated for single "
        "cells; groups of cells are more reliable than one");
  } else if (is_cohort &&
             (comparison.shift > 1.2 || (centred && std::abs(std::log(comparison.spread)) > 0.4))) {
    difference =
        "its genes' levels are far from those of the training samples, as on another platform";
  } else if (comparison.shift > 1.7) {
    log.warn(
        fmt::format("{}: is far from the training samples; if it is from another platform, predict "
                    "{} or more samples together",
                    dataset.path, kSmallestCohort));
  }
  if (difference.empty()) return false;
  log.warn(
      fmt::format("{}: {}. Its genes are standardised among its own samples, which is right only "
                  "if these are as diverse as the training samples",
                  dataset.path, difference));
  return true;
}

/// The query's profiles, with the genes numbered as in the model.
class Query {
 public:
  Query(const TrainedModel& trained, const features::Dataset& dataset,
        const features::SharedGenes& shared)
      : reader_(dataset, shared,
                usual_places(trained.model.scaling.means, shared.gene_of_model_gene),
                std::ssize(shared.gene_of_model_gene)),
        model_gene_(shared.genes().size()),
        model_genes_(std::ssize(shared.gene_of_model_gene)) {
    for (std::int32_t gene = 0; gene < model_genes_; ++gene) {
      if (shared.gene_of_model_gene[gene] >= 0) model_gene_[shared.gene_of_model_gene[gene]] = gene;
    }
  }

  const ProfileReader& reader() const { return reader_; }
  void visit(Range samples, const ProfileReader::Visitor& visitor) const {
    reader_.visit(samples, [&](Range block, const SparseRows& profiles) {
      visitor(block, map_columns(profiles, model_gene_, model_genes_));
    });
  }

 private:
  ProfileReader reader_;
  Numbers model_gene_;
  Index model_genes_;
};

GeneScaling scaling_for(const parallel::Comm& comm, const TrainedModel& trained,
                        const features::Dataset& dataset, const Query& query,
                        const Numbers& gene_of_model_gene, parallel::Log& log) {
  GeneMoments moments(std::ssize(gene_of_model_gene));
  comm.agree([&] {
    query.visit(comm.share(dataset.cell_count()),
                [&](Range, const SparseRows& profiles) { moments.add(profiles); });
  });
  moments.sum_over_ranks(comm);
  GeneScaling cohort{moments.means(), moments.variances(), trained.model.scaling.chosen};
  for (float& deviation : cohort.deviations) deviation = std::sqrt(deviation);
  const Comparison comparison = compare(trained.model, cohort, gene_of_model_gene);
  check_genes(dataset.path, comparison, log);
  GeneScaling scaling =
      needs_own_scaling(trained, dataset, query.reader().centred(), comparison, log)
          ? cohort
          : trained.model.scaling;
  // A gene that is absent, or that does not vary, comes out at its usual level.
  for (const Index gene : scaling.chosen) {
    if (gene_of_model_gene[gene] < 0 || scaling.deviations[gene] == 0)
      scaling.deviations[gene] = INFINITY;
  }
  return scaling;
}

}  // namespace

Matrix score_query(const parallel::Comm& comm, compute::Device& device, const TrainedModel& trained,
                   const features::Dataset& dataset, const features::GeneMap& map,
                   std::span<const Index> drugs, parallel::Log& log) {
  if (dataset.cell_count() * std::ssize(drugs) > kMaxResponses) {
    throw InputError(
        dataset.path,
        fmt::format(
            "{} samples for {} drugs are past the limit of {} predictions; pick drugs with --only",
            dataset.cell_count(), drugs.size(), kMaxResponses));
  }
  const parallel::Log::Stage matching(log, "matching the scale");
  const features::SharedGenes shared =
      features::match_model_genes(trained.genes, {&dataset, 1}, map, log);
  std::optional<Query> query;
  comm.agree([&] { query.emplace(trained, dataset, shared); });
  const GeneScaling scaling =
      scaling_for(comm, trained, dataset, *query, shared.gene_of_model_gene, log);

  const parallel::Log::Stage predicting(log, "predicting");
  // A cell misses most genes that it expresses weakly, which a bulk sample would show.
  const bool misses_genes = holds_single_cells(dataset) && !trained.single_cells;
  const Range mine = comm.share(dataset.cell_count());
  std::vector<std::vector<float>> to_root(comm.size());
  Index empty = 0;
  const auto score_block = [&](Range block, const SparseRows& profiles) {
    std::vector<float> limits;
    for (Index i = 0; misses_genes && i < block.size(); ++i)
      limits.push_back(query->reader().detection_limit(std::ssize(profiles.row_values(i))));
    Matrix scores = select_columns(
        predict_scores(device, trained.model, standardise(scaling, profiles, limits)).combined,
        drugs);
    for (Index i = 0; i < block.size(); ++i) {
      if (!profiles.row_values(i).empty()) continue;
      std::ranges::fill(scores.row(i), NAN);
      ++empty;
    }
    to_root[0].insert(to_root[0].end(), scores.values.begin(), scores.values.end());
    log.progress(block.end - mine.begin, mine.size());
  };
  comm.agree([&] { query->visit(mine, score_block); });
  if (empty = comm.sum(empty); empty > 0) {
    log.warn(fmt::format("{}: {} samples express none of the model's genes, and get no prediction",
                         dataset.path, empty));
  }
  Matrix all(0, std::ssize(drugs));
  for (const std::vector<float>& share : comm.exchange(std::move(to_root)))
    all.values.insert(all.values.end(), share.begin(), share.end());
  all.rows = std::ssize(all.values) / all.columns;
  return all;
}

}  // namespace priorgraph::drug
