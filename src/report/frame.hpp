#pragma once

#include <string_view>

namespace priorgraph::report {

/// The page up to its data: markup, style, the plotting library and our scripts.
std::string_view page_frame();

}  // namespace priorgraph::report
