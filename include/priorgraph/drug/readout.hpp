#pragma once

#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "priorgraph/drug/drugs.hpp"
#include "priorgraph/drug/response_scale.hpp"
#include "priorgraph/drug/units.hpp"
#include "priorgraph/io/csv.hpp"

namespace priorgraph::drug {

struct ReadoutOptions {
  /// In µM.
  std::optional<double> dose;
  /// A response under it is called sensitive. In µM, or for Unit::kNone as the responses are.
  /// Without one, each drug's top dose is taken.
  std::optional<double> threshold;
};

/// What a response, in the working unit, means for a user; and those columns of a table.
class Readout {
 public:
  /// Throws InputError for a dose or threshold that does not suit the unit.
  Readout(Unit unit, std::vector<Drug> drugs, const ReadoutOptions& options);

  const std::vector<Drug>& drugs() const { return drugs_; }
  /// In the unit of the response table.
  double as_given(double response) const;
  /// The share of cells killed at the dose: logistic in log dose, and a half at the IC50.
  double killed(double response) const;
  /// In the working unit; NaN where there is none.
  double threshold(Index drug) const;
  /// "below", "above" or "no"; empty where the tested doses are not known.
  std::string_view beyond_doses(Index drug, double response) const;

  /// Adds drug, predicted, low and high, and then the titles that apply.
  void add_titles(io::CsvWriter& csv) const;
  void add_fields(io::CsvWriter& csv, Index drug, const Estimate& estimate, double killed) const;

 private:
  Unit unit_;
  std::vector<Drug> drugs_;
  ReadoutOptions options_;
  bool has_names_;
  bool has_doses_;
};

}  // namespace priorgraph::drug
