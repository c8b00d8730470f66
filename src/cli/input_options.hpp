#pragma once

#include <string>

#include "flags.hpp"
#include "priorgraph/features/dataset.hpp"

namespace priorgraph::cli {

/// The flags that override what is detected about an expression file.
struct InputOptions {
  std::string matrix;
  std::string scale = "auto";
  std::string gene_column;
  std::string genome;
  std::string rows = "auto";

  /// With a `role`, such as "query", the flags are --query-matrix and so on.
  void declare(Flags& flags, const std::string& role = "");
  /// Whatever is not set here is taken from `general`.
  features::DatasetOptions dataset_options(const InputOptions& general) const;
  features::DatasetOptions dataset_options() const { return dataset_options(*this); }
};

}  // namespace priorgraph::cli
