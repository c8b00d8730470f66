#include "priorgraph/report/page.hpp"

#include <array>
#include <fstream>
#include <sstream>

#include <nlohmann/json.hpp>

#include "files.hpp"
#include "frame.hpp"

namespace priorgraph::report {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::json;

constexpr const char* kPageFile = "report.html";
constexpr std::array kOwnTables{kFactsFile,      kTypesFile,    kCellsFile,    kCellPathwaysFile,
                                kFlowFile,       kMarkersFile,  kPathwaysFile, kPairsFile,
                                kSimilarityFile, kTrainingFile, kDrugsFile,    kResponsesFile,
                                kScatterFile,    kSpreadFile};
// After our own, and the most needed first.
constexpr std::array kResultTables{"per_type.csv", "confusion.csv", "folds.csv",
                                   "clusters.csv", "scores.csv",    "drugs.csv",
                                   "pathways.csv", "groups.csv",    "drug_scores.csv"};
// With the plotting library, this keeps a page under 10 MB.
constexpr std::uintmax_t kMostTableBytes = 4'500'000;

std::string content_of(const fs::path& path) {
  std::ifstream file(path);
  std::ostringstream text;
  if (!(text << file.rdbuf())) throw std::runtime_error(path.string() + ": cannot read it back");
  return std::move(text).str();
}

// No times, so that the same run gives the same page.
Json lasting_part(const Json& record) {
  Json run;
  for (const char* key : {"version", "command", "inputs", "detected", "warnings"})
    run[key] = record.at(key);
  return run;
}

// Without "<", no name can end the element that holds the data.
std::string script_text(const Json& data) {
  std::string text;
  for (const char letter : data.dump(-1, ' ', false, Json::error_handler_t::replace)) {
    if (letter == '<') {
      text += "\\u003c";
    } else {
      text += letter;
    }
  }
  return text;
}

}  // namespace

std::vector<std::string> with_report_files(std::vector<std::string> names) {
  names.emplace_back(kPageFile);
  names.insert(names.end(), kOwnTables.begin(), kOwnTables.end());
  return names;
}

void write_page(const io::OutputFolder& folder, const std::string& record) {
  const fs::path page = folder.file(kPageFile);
  const fs::path results = page.parent_path();
  Json data{{"run", lasting_part(Json::parse(record))},
            {"tables", Json::object()},
            {"too_large", Json::array()}};
  if (fs::exists(results / "metrics.json")) {
    data["metrics"] = Json::parse(content_of(results / "metrics.json"));
    data["metrics"].erase("confusion");
    data["metrics"].erase("per_type");
  }
  std::uintmax_t room = kMostTableBytes;
  const auto add_table = [&](const char* name) {
    if (!fs::exists(results / name)) return;
    const std::uintmax_t bytes = fs::file_size(results / name);
    if (bytes > room) return data["too_large"].push_back(name);
    room -= bytes;
    data["tables"][name] = content_of(results / name);
  };
  for (const char* name : kOwnTables) add_table(name);
  for (const char* name : kResultTables) add_table(name);
  io::write_file(page, std::string(page_frame()) + R"(<script id="data" type="application/json">)" +
                           script_text(data) + "</script>\n<script>showReport();</script>\n");
}

}  // namespace priorgraph::report
