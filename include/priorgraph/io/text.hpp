#pragma once

#include <span>
#include <string>
#include <string_view>

namespace priorgraph::io {

/// Without spaces, tabs, line ends and no-break spaces at either end.
std::string_view trimmed(std::string_view text);
/// Changes ASCII letters only.
std::string upper_case(std::string_view text);
/// Lower-case letters and digits only, so that "Cell Type" and "cell_type" are the same title.
std::string title_key(std::string_view title);
/// Empty, or one of the ways in which R, pandas and spreadsheets write "no value".
bool is_missing(std::string_view text);
bool is_utf8(std::string_view text);

/// In single quotes and cut to a readable length, for a message.
std::string in_quotes(std::string_view text);
/// The first few names in quotes, for a message.
std::string some_of(std::span<const std::string> names, std::size_t limit = 4);

}  // namespace priorgraph::io
