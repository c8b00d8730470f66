#pragma once

#include <string>
#include <vector>

#include "priorgraph/drug/readout.hpp"
#include "priorgraph/drug/trained.hpp"
#include "priorgraph/io/output.hpp"

namespace priorgraph::drug {

/// A way to pool samples, such as by cluster.
struct Grouping {
  std::string title;
  features::Factor factor;
};

struct Predictions {
  std::vector<std::string> samples;
  /// The model's drugs that were asked for, ascending.
  std::vector<Index> drugs;
  /// Samples by those drugs.
  compute::Matrix scores;
  std::vector<Grouping> groupings;
};

/// The drugs that have one of these ids or names, or all of them if there are none.
std::vector<Index> find_drugs(const std::vector<Drug>& drugs,
                              const std::vector<std::string>& wanted);

inline const std::vector<std::string> kPredictionFiles{"responses.csv", "groups.csv", "drugs.csv",
                                                       "pathways.csv"};

/// Rank-local.
void write_predictions(const io::OutputFolder& folder, const TrainedModel& trained,
                       const Readout& readout, const Predictions& predictions);

}  // namespace priorgraph::drug
