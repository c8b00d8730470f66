#include <nlohmann/json.hpp>

#include "campaign_flags.hpp"
#include "command.hpp"
#include "model_flags.hpp"
#include "priorgraph/annotate/tables.hpp"
#include "priorgraph/compute/rows.hpp"
#include "priorgraph/evaluate/label_folds.hpp"
#include "priorgraph/evaluate/label_results.hpp"
#include "priorgraph/features/labels.hpp"
#include "priorgraph/io/csv.hpp"
#include "priorgraph/parallel/error.hpp"
#include "reference_input.hpp"

namespace priorgraph::cli {
namespace {

// All labelled cells, as each rank sees them.
struct Study {
  annotate::Reference reference;
  annotate::Priors priors;
  std::vector<std::string> names;
  /// One for each repeat.
  std::vector<evaluate::Folds> folds;

  Index fold_count() const { return std::ssize(folds.front().levels); }
};

// One grid point in one repeat.
struct Trial {
  std::string setting;
  Index repeat;
  annotate::ModelOptions options;
};

class Crossval final : public Command {
 public:
  void declare(Flags& flags) override {
    flags.group("Folds and output")
        .add("folds", &folds_,
             "stratified by type; with --group and no --folds, one for each group", {.least = 2})
        .add("group COLUMN", &group_, "such as donors; a group is never split between folds",
             {.input = true})
        .add("output DIR", &output_, "for metrics.json and the held-out predictions",
             {.required = true});
    reference_.declare(flags, true);
    campaign_.declare(flags);
    declare_query_flags(flags, query_options_);
    model_.declare(flags);
  }

  void execute(Run& run) override {
    std::vector<std::string> file_names = evaluate::kLabelMetricFiles;
    file_names.insert(file_names.end(), {"predictions.csv", "folds.csv", "run.json"});
    io::OutputFolder files(run.comm(), output_, file_names, run.output_options());
    std::vector<Trial> trials;
    for (const GridPoint& point : campaign_.grid_points()) {
      for (Index repeat = 0; repeat < campaign_.repeats; ++repeat) {
        trials.push_back(
            {point.label, repeat, point.applied_to(model_).seeded(run.options().seed + repeat)});
      }
    }
    std::optional<Study> opened;
    run.comm().agree([&] { opened = open(run); });
    const Study& study = opened.value();

    const evaluate::Campaign campaign = campaign_.open(run, output_);
    const auto run_fold = [&](Index task, compute::Device& device, parallel::Log& log) {
      const Trial& trial = trials[task / study.fold_count()];
      return evaluate::run_label_fold(
          device, study.reference,
          evaluate::split_of(study.folds[trial.repeat], task % study.fold_count()), study.priors,
          trial.options, query_options_, log);
    };
    if (!campaign.run(std::ssize(trials) * study.fold_count(), run_fold, run.log())) return;
    run.comm().agree([&] {
      if (run.comm().is_root()) write(files, study, trials, campaign, run.log());
    });
    run.finish(files);
    campaign.clear();
  }

 private:
  Study open(Run& run) const {
    const parallel::Comm self = parallel::Comm::self();
    const auto datasets = reference_.open(self, reference_.input.dataset_options(), run.log());
    Study study{reference_.read(self, datasets, run.log()),
                reference_.read_priors(self, run.options().seed)};
    const std::vector<Index>& labelled = study.reference.cells.ids();
    study.names = compute::select_rows(features::cell_names(self, datasets), labelled);
    std::vector<compute::Key> keys(labelled.size());
    std::ranges::transform(study.names, keys.begin(), compute::key_of);

    features::Factor groups;
    if (!group_.empty()) {
      const features::Factor all = features::read_factor(self, datasets, group_, run.log());
      std::vector<std::string> names;
      for (const Index cell : labelled) {
        if (all.codes[cell] < 0) throw InputError(group_, "some labelled cells have no group");
        names.push_back(all.levels[all.codes[cell]]);
      }
      groups = features::make_factor(self, names);
      if (groups.levels.size() < 2)
        throw InputError(group_, "has one group, so none can be left out");
    }
    for (Index repeat = 0; repeat < campaign_.repeats; ++repeat) {
      const bool by_group =
          !group_.empty() && (!run.flags().given("folds") || folds_ >= std::ssize(groups.levels));
      study.folds.push_back(
          by_group ? groups
                   : evaluate::random_folds(keys, {folds_, study.reference.labels, groups.codes,
                                                   run.options().seed + repeat}));
    }
    return study;
  }

  // The tables and the top level of metrics.json are those of the first trial.
  void write(const io::OutputFolder& files, const Study& study, const std::vector<Trial>& trials,
             const evaluate::Campaign& campaign, parallel::Log& log) const {
    const parallel::Comm self = parallel::Comm::self();
    const annotate::Types types{study.reference.types.names};
    io::CsvWriter table;
    table.add_row({"setting", "repeat", "fold", "cells_scored", "accuracy", "kappa", "macro_f1"});
    std::optional<evaluate::LabelMetrics> first;
    nlohmann::ordered_json more;
    Index task = 0;
    for (const Trial& trial : trials) {
      const evaluate::Folds& folds = study.folds[trial.repeat];
      const auto score = [&](const std::string& fold,
                             const std::vector<evaluate::ScoredCell>& cells) {
        evaluate::LabelMetrics metrics = evaluate::score_labels(self, cells, types.size());
        table.add(trial.setting).add(trial.repeat + 1).add(fold).add(metrics.scored_cells);
        table.add(metrics.accuracy).add(metrics.kappa).add(metrics.macro_f1).end_row();
        return metrics;
      };
      evaluate::PooledFolds pooled(study.reference.cells.count(), query_options_.unknown_threshold);
      for (Index fold = 0; fold < study.fold_count(); ++fold) {
        const evaluate::Split split = evaluate::split_of(folds, fold);
        pooled.add(study.reference, split, campaign.result(task++));
        score(folds.levels[fold],
              compute::select_rows(evaluate::scored_cells(pooled.truth, pooled.annotations),
                                   split.held_out));
      }
      const evaluate::LabelMetrics metrics =
          score("all", evaluate::scored_cells(pooled.truth, pooled.annotations));
      log.note(trial.setting + (trial.setting.empty() ? "" : ": ") + evaluate::summarise(metrics));
      more["trials"].push_back({{"setting", trial.setting},
                                {"repeat", trial.repeat + 1},
                                {"accuracy", metrics.accuracy},
                                {"kappa", metrics.kappa},
                                {"macro_f1", metrics.macro_f1}});
      if (first) continue;
      first = metrics;
      std::vector<io::CellColumn> columns = annotate::prediction_columns(types, pooled.annotations);
      columns.push_back({"true_label", io::Categories{types.names, study.reference.labels}});
      columns.push_back({"fold", io::Categories{folds.levels, folds.codes}});
      annotate::write_columns(self, files.file("predictions.csv"), study.names, columns);
    }
    evaluate::write_label_metrics(files, first.value(), types.names, more);
    io::write_file(files.file("folds.csv"), table.text());
  }

  Index folds_ = 5;
  std::string group_;
  std::string output_;
  ReferenceInput reference_;
  CampaignFlags campaign_;
  annotate::QueryOptions query_options_;
  ModelFlags model_;
};

}  // namespace

std::unique_ptr<Command> make_crossval() { return std::make_unique<Crossval>(); }

}  // namespace priorgraph::cli
