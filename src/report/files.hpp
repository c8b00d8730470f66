#pragma once

/// The tables that are made for the page. docs/report.md gives their columns.
namespace priorgraph::report {

constexpr const char* kFactsFile = "report_facts.csv";
constexpr const char* kTypesFile = "report_types.csv";
constexpr const char* kCellsFile = "report_cells.csv";
constexpr const char* kCellPathwaysFile = "report_cell_pathways.csv";
constexpr const char* kFlowFile = "report_flow.csv";
constexpr const char* kMarkersFile = "report_markers.csv";
constexpr const char* kPathwaysFile = "report_pathways.csv";
constexpr const char* kPairsFile = "report_ligand_receptor.csv";
constexpr const char* kSimilarityFile = "report_similarity.csv";
constexpr const char* kTrainingFile = "report_training.csv";
constexpr const char* kDrugsFile = "report_drugs.csv";
constexpr const char* kResponsesFile = "report_responses.csv";
constexpr const char* kScatterFile = "report_scatter.csv";
constexpr const char* kSpreadFile = "report_spread.csv";

}  // namespace priorgraph::report
