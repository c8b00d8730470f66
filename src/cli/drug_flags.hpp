#pragma once

#include <string>

#include "flags.hpp"
#include "input_options.hpp"
#include "priorgraph/drug/model.hpp"
#include "priorgraph/drug/readout.hpp"
#include "run.hpp"

namespace priorgraph::cli {

/// What all three drug commands take, so that one command line or config file serves them all.
struct DrugInputFlags {
  drug::PanelFiles files;
  InputOptions input;
  std::string unit;
  std::string tissue;
  std::string pathways;
  std::string ligand_receptor;

  /// With `trains`, also the responses.
  void declare(Flags& flags, bool trains);
  /// Rank-local.
  drug::Panel load_panel(parallel::Log& log) const;
  drug::Priors load_priors(compute::Key seed) const;
};

/// The options that --grid can vary.
struct DrugModelFlags : drug::ModelOptions {
  void declare(Flags& flags);
};

struct ReadoutFlags {
  std::string dose;
  std::string threshold;

  void declare(Flags& flags);
  drug::ReadoutOptions options() const;
};

}  // namespace priorgraph::cli
