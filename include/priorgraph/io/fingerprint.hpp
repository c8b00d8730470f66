#pragma once

#include <span>
#include <string>

#include "priorgraph/parallel/comm.hpp"

namespace priorgraph::io {

/// Sixteen hex digits that change with `settings` and with the content of any of `inputs`, so that
/// saved work is taken up again only by a run that would have done the same. An input is a file, a
/// folder of files or FILE:COLUMN; other text, such as a column's name, has no content. Collective.
std::string fingerprint(const parallel::Comm& comm, const std::string& settings,
                        std::span<const std::string> inputs);

/// Digits that change when any of `inputs` is written or replaced. Reads no content. Collective.
std::string modification_stamp(const parallel::Comm& comm, std::span<const std::string> inputs);

}  // namespace priorgraph::io
