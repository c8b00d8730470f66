#pragma once

#include <functional>
#include <string>
#include <vector>

#include "priorgraph/drug/readout.hpp"
#include "priorgraph/evaluate/drug_campaign.hpp"
#include "priorgraph/io/output.hpp"

namespace priorgraph::evaluate {

inline const std::vector<std::string> kDrugResultFiles{"responses.csv",     "metrics.json",
                                                       "scores.csv",        "drug_scores.csv",
                                                       "sample_scores.csv", "unmatched.csv"};

/// Scores each trial, whose predictions `held_out` gives, and writes the files. Returns a summary
/// for the terminal. Rank-local.
std::string write_drug_results(const io::OutputFolder& folder, const drug::Panel& panel,
                               const features::Factor& tissues, const drug::Readout& readout,
                               const std::vector<DrugTrial>& trials,
                               const std::function<HeldOut(Index trial)>& held_out);

}  // namespace priorgraph::evaluate
