#pragma once

#include <string>
#include <vector>

#include "priorgraph/io/output.hpp"

/// report.html draws the tables that a run has written, and nothing else, so every figure has its
/// numbers on disk.
namespace priorgraph::report {

/// A command's result files, followed by the page and the tables that are made for it.
std::vector<std::string> with_report_files(std::vector<std::string> names);

/// Writes report.html from the folder's tables and the text of run.json. Rank-local.
void write_page(const io::OutputFolder& folder, const std::string& record);

}  // namespace priorgraph::report
