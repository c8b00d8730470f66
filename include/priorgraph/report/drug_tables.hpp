#pragma once

#include "priorgraph/drug/prediction_tables.hpp"
#include "priorgraph/evaluate/drug_campaign.hpp"

/// The tables behind the reports on drugs, of bounded size. Both functions are rank-local.
namespace priorgraph::report {

void write_prediction_tables(const io::OutputFolder& folder, const drug::TrainedModel& trained,
                             const drug::Readout& readout, const drug::Predictions& predictions);

void write_held_out_tables(const io::OutputFolder& folder, const drug::Panel& panel,
                           const drug::Readout& readout, const evaluate::HeldOut& predicted);

}  // namespace priorgraph::report
