#pragma once

#include <string>
#include <vector>

#include "priorgraph/evaluate/campaign.hpp"
#include "priorgraph/evaluate/label_folds.hpp"
#include "priorgraph/io/output.hpp"

namespace priorgraph::evaluate {

/// The files that write_label_study writes.
std::vector<std::string> label_study_files();

/// Scores a finished campaign. folds.csv and "trials" in metrics.json cover every trial; the rest
/// describes the first. Rank-local.
void write_label_study(const io::OutputFolder& folder, const LabelStudy& study,
                       const Campaign& campaign, parallel::Log& log);

}  // namespace priorgraph::evaluate
