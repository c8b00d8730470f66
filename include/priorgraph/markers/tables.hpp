#pragma once

#include <span>
#include <string>

#include "priorgraph/markers/markers.hpp"

namespace priorgraph::markers {

/// One row for each type and marker, in rank order.
std::string markers_csv(const Markers& markers, std::span<const std::string> types,
                        std::span<const std::string> genes);

/// One gene set for each type that has markers.
std::string markers_gmt(const Markers& markers, std::span<const std::string> types,
                        std::span<const std::string> genes);

}  // namespace priorgraph::markers
