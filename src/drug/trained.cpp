#include "priorgraph/drug/trained.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include <fmt/core.h>

#include "priorgraph/compute/rows.hpp"
#include "priorgraph/compute/statistics.hpp"
#include "priorgraph/parallel/threads.hpp"

namespace priorgraph::drug {
namespace {

using compute::Matrix;

PathwayLinks find_links(compute::Device& device, const Panel& panel, std::span<const Index> rows,
                        const ModelFit& fit) {
  constexpr Index kLinksPerChannel = 10;
  const Matrix scores = transpose(normal_scores(select_rows(panel.responses.values, rows)));
  const compute::SparseRows weights = aucell_weights(
      device, fit.model.graph, standardise(fit.model.scaling, select_rows(panel.profiles, rows)));
  PathwayLinks links;
  for (Index channel = 0; channel < std::ssize(fit.sets); ++channel) {
    const priors::SetScorer& sets = fit.sets[channel];
    const Matrix activity = transpose(priors::set_scores(weights, sets));
    Matrix correlations(scores.rows, activity.rows);
    parallel::for_each(scores.rows, [&](Index drug) {
      for (Index set = 0; set < activity.rows; ++set) {
        const double correlation = compute::pearson(scores.row(drug), activity.row(set));
        correlations(drug, set) = std::isnan(correlation) ? 0 : correlation;
      }
    });
    std::vector<Index> order(activity.rows);
    for (Index drug = 0; drug < scores.rows; ++drug) {
      std::iota(order.begin(), order.end(), 0);
      std::ranges::stable_sort(order, {},
                               [&](Index set) { return -std::abs(correlations(drug, set)); });
      for (const Index set : std::span(order).first(std::min(kLinksPerChannel, activity.rows))) {
        links.drugs.push_back(drug);
        links.channels.push_back(channel);
        links.sets.push_back(sets.names[set]);
        links.set_sizes.push_back(std::ssize(sets.members.row_indices(set)));
        links.correlations.push_back(correlations(drug, set));
      }
    }
  }
  return links;
}

}  // namespace

TrainedModel train(compute::Device& device, const Panel& panel, const Priors& priors,
                   const ModelOptions& options, parallel::Log& log) {
  std::vector<Index> rows(panel.samples.size());
  std::iota(rows.begin(), rows.end(), 0);
  ModelFit fit = fit_model(device, panel, rows, priors, options, log);
  log.note(
      fmt::format("within the training samples, held-out predictions correlate with a drug's "
                  "responses at {:.3f} on average",
                  compute::measured_mean(fit.inner_correlation)));

  const parallel::Log::Stage stage(log, "pathways");
  rows = shuffled_rows(panel, rows, options.seed);
  rows.resize(std::min(std::ssize(rows), 4 * kMostKernelSamples));
  PathwayLinks pathways = find_links(device, panel, rows, fit);
  const Matrix by_drug = transpose(panel.responses.values);
  std::vector<Index> measured(by_drug.rows);
  for (Index drug = 0; drug < by_drug.rows; ++drug)
    measured[drug] = std::ssize(compute::measured_positions(by_drug.row(drug)));
  return {std::move(fit.model), panel.genes,
          panel.centred,        holds_single_cells(panel.dataset),
          panel.responses.unit, panel.responses.drugs,
          std::move(measured),  std::move(fit.inner_correlation),
          std::move(pathways)};
}

}  // namespace priorgraph::drug
