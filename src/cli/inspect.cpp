#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "commands.hpp"
#include "input_options.hpp"
#include "priorgraph/features/survey.hpp"
#include "priorgraph/io/text.hpp"

namespace priorgraph::cli {
namespace {

using Json = nlohmann::ordered_json;

std::string as_json(const features::FileSurvey& survey) {
  Json used;
  if (survey.used) {
    used = {{"matrix", survey.used->matrix},
            {"scale", features::scale_name(survey.used->values.scale)},
            {"base_assumed", survey.used->values.base_assumed},
            {"genes", survey.used->gene_count()},
            {"dropped_features", survey.used->dropped_features},
            {"gene_column", survey.used->genes[0].title}};
  }
  const Json all{{"format", survey.format},
                 {"cells", survey.cells},
                 {"genes", survey.features},
                 {"sum", survey.sum},
                 {"first_cell", survey.first_cell},
                 {"first_gene", survey.first_feature},
                 {"matrices", survey.matrices},
                 {"cell_columns", survey.cell_columns},
                 {"gene_columns", survey.gene_columns},
                 {"used", used},
                 {"problem", survey.problem.empty() ? Json() : Json(survey.problem)}};
  return all.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

std::string as_text(const features::FileSurvey& survey) {
  constexpr std::size_t kListed = 40;
  std::string text;
  const auto add = [&](const char* title, const std::string& value) {
    text += fmt::format("{:14}{}\n", title, value);
  };
  add("format", survey.format);
  add("matrices", io::some_of(survey.matrices, kListed));
  add("cells", fmt::format("{}, starting with {}", survey.cells, io::in_quotes(survey.first_cell)));
  add("genes",
      fmt::format("{}, starting with {}", survey.features, io::in_quotes(survey.first_feature)));
  add("sum", fmt::format("{:.10g}", survey.sum));
  add("cell columns", io::some_of(survey.cell_columns, kListed));
  add("gene columns", io::some_of(survey.gene_columns, kListed));
  if (survey.used) {
    add("a run uses",
        fmt::format("{}, read as {}, with {} genes named in {}", survey.used->matrix,
                    features::scale_name(survey.used->values.scale), survey.used->gene_count(),
                    io::in_quotes(survey.used->genes[0].title)));
  }
  if (!survey.problem.empty()) add("problem", survey.problem);
  return text;
}

class Inspect final : public Command {
 public:
  void declare(Flags& flags) override {
    flags.group("Input")
        .add("file FILE", &file_, "h5ad, 10x HDF5 or folder, loom, CSV or TSV",
             {.required = true, .input = true, .positional = true})
        .add("json", &json_, "print JSON");
    input_.declare(flags);
  }

  void execute(Run& run) override {
    const parallel::Log::Stage stage(run.log(), "reading");
    const features::FileSurvey survey =
        features::survey_file(run.comm(), file_, input_.dataset_options(), run.log());
    run.print(json_ ? as_json(survey) : as_text(survey));
  }

 private:
  std::string file_;
  bool json_ = false;
  InputOptions input_;
};

}  // namespace

std::unique_ptr<Command> make_inspect() { return std::make_unique<Inspect>(); }

}  // namespace priorgraph::cli
