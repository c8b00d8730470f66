#include "priorgraph/drug/readout.hpp"

#include <algorithm>

#include "priorgraph/parallel/error.hpp"

namespace priorgraph::drug {

Readout::Readout(Unit unit, std::vector<Drug> drugs, const ReadoutOptions& options)
    : unit_(unit),
      drugs_(std::move(drugs)),
      options_(options),
      has_names_(std::ranges::any_of(drugs_, [](const Drug& drug) { return !drug.name.empty(); })),
      has_doses_(unit != Unit::kNone && std::ranges::any_of(drugs_, [](const Drug& drug) {
                   return !std::isnan(drug.top_dose);
                 })) {
  if (options.dose && unit == Unit::kNone) {
    throw InputError(
        "--dose needs IC50s, but the responses have no unit; train with --response-unit");
  }
  if (options.dose.value_or(1) <= 0) throw InputError("--dose must be above 0 uM");
  if (unit != Unit::kNone && options.threshold.value_or(1) <= 0)
    throw InputError("--threshold must be above 0 uM");
}

double Readout::as_given(double response) const {
  return unit_ == working_unit(unit_) ? response : to_micromolar(response, working_unit(unit_));
}

double Readout::killed(double response) const {
  return options_.dose ? 1 / (1 + to_micromolar(response, working_unit(unit_)) / *options_.dose)
                       : NAN;
}

double Readout::threshold(Index drug) const {
  return from_micromolar(options_.threshold.value_or(has_doses_ ? drugs_[drug].top_dose : NAN),
                         working_unit(unit_));
}

std::string_view Readout::beyond_doses(Index drug, double response) const {
  const double micromolar = to_micromolar(response, working_unit(unit_));
  if (micromolar < drugs_[drug].lowest_dose) return "below";
  if (micromolar > drugs_[drug].top_dose) return "above";
  return micromolar <= drugs_[drug].top_dose ? "no" : "";
}

void Readout::add_titles(io::CsvWriter& csv) const {
  csv.add("drug").add("predicted").add("low").add("high");
  if (has_names_) csv.add("drug_name");
  if (unit_ != Unit::kNone) csv.add("ic50_uM");
  if (options_.dose) csv.add("killed");
  if (has_doses_ || options_.threshold) csv.add("call");
  if (has_doses_) csv.add("beyond_doses");
}

void Readout::add_fields(io::CsvWriter& csv, Index drug, const Estimate& estimate,
                         double killed) const {
  csv.add(drugs_[drug].id)
      .add(as_given(estimate.predicted))
      .add(as_given(estimate.low))
      .add(as_given(estimate.high));
  if (has_names_) csv.add(drugs_[drug].name);
  if (unit_ != Unit::kNone) csv.add(to_micromolar(estimate.predicted, working_unit(unit_)));
  if (options_.dose) csv.add(killed);
  if (has_doses_ || options_.threshold) {
    const double margin = estimate.predicted - threshold(drug);
    csv.add(std::isnan(margin) ? "" : margin < 0 ? "sensitive" : "resistant");
  }
  if (has_doses_) csv.add(beyond_doses(drug, estimate.predicted));
}

}  // namespace priorgraph::drug
