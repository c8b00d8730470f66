#pragma once

#include <span>
#include <string>

#include "priorgraph/features/cells.hpp"
#include "priorgraph/features/dataset.hpp"

namespace priorgraph::features {

/// A value for each of this rank's cells of `datasets` (see own_cells). `origin` is a column of
/// their cell tables, a table of cell and value, or TABLE:COLUMN. The log says how many cells have
/// no value; if none has one, that is an InputError. Collective.
Factor read_factor(const parallel::Comm& comm, std::span<const Dataset> datasets,
                   const std::string& origin, parallel::Log& log);

/// Numbers each rank's `values`, of which the empty ones are missing. Collective.
Factor make_factor(const parallel::Comm& comm, const std::vector<std::string>& values);

}  // namespace priorgraph::features
