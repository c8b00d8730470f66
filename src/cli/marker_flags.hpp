#pragma once

#include "flags.hpp"
#include "priorgraph/markers/markers.hpp"

namespace priorgraph::cli {

/// For every command that finds markers.
void declare_marker_flags(Flags& flags, markers::MarkerOptions& options);

}  // namespace priorgraph::cli
