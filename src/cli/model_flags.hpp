#pragma once

#include <string>
#include <vector>

#include "flags.hpp"
#include "priorgraph/annotate/options.hpp"

namespace priorgraph::cli {

/// The options that shape a cell-type model.
struct ModelFlags {
  annotate::ModelOptions options;

  void declare(Flags& flags);
  /// The options, with `seed` in each stage that takes one.
  annotate::ModelOptions seeded(compute::Key seed) const;
};

/// A model's options with their seed, in the form that its file keeps.
struct ModelSettings {
  ModelFlags model;
  compute::Key seed = 0;

  /// One "--name=value" for each option.
  std::vector<std::string> arguments();
  /// Throws InputError if an argument is not a valid option.
  void apply(const std::vector<std::string>& arguments);
  annotate::ModelOptions options() const { return model.seeded(seed); }

 private:
  Flags declared();
};

void declare_query_flags(Flags& flags, annotate::QueryOptions& options);

}  // namespace priorgraph::cli
