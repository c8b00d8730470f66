#include "campaign_flags.hpp"
#include "command.hpp"
#include "model_flags.hpp"
#include "priorgraph/compute/rows.hpp"
#include "priorgraph/evaluate/label_study_results.hpp"
#include "priorgraph/features/labels.hpp"
#include "priorgraph/parallel/error.hpp"
#include "priorgraph/report/cell_tables.hpp"
#include "reference_input.hpp"

namespace priorgraph::cli {
namespace {

// What --grid may vary.
struct TrialFlags {
  evaluate::StressOptions stress;
  ModelFlags model;

  void declare(Flags& flags) {
    flags.group("Stress tests")
        .add("zero-share X", &stress.zero_share, "set this share of the genes to zero",
             {.most = 0.99})
        .add("zero-unit", &stress.zero_unit, "whole genes, or single values",
             {.choices = {"genes", "values"}})
        .add("zero-in", &stress.zero_in, "the held-out cells, or the training cells",
             {.choices = {"query", "reference"}})
        .add("imbalance X", &stress.imbalance,
             "thin the types' training cells, the smallest type's by this factor",
             {.least = 1, .most = 1e9});
    model.declare(flags);
  }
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
    trial_.declare(flags);
  }

  void execute(Run& run) override {
    io::OutputFolder files = run.open_results(output_, evaluate::label_study_files());
    std::optional<evaluate::LabelStudy> opened;
    run.comm().agree([&] { opened = open(run, trials(run.options().seed)); });
    const evaluate::LabelStudy& study = opened.value();

    const evaluate::Campaign campaign = campaign_.open(run, output_);
    const auto run_task = [&](Index task, compute::Device& device, parallel::Log& log) {
      return evaluate::run_label_task(device, study, task, log);
    };
    if (!campaign.run(study.task_count(), run_task, run.log())) return;
    run.comm().agree([&] {
      if (!run.comm().is_root()) return;
      evaluate::write_label_study(files, study, campaign, run.log());
      run.for_report(
          [&] { report::write_crossval_tables(files, study, campaign, run.options().seed); });
    });
    run.finish(files);
    campaign.clear();
  }

 private:
  std::vector<evaluate::LabelTrial> trials(compute::Key seed) const {
    std::vector<evaluate::LabelTrial> all;
    for (const GridPoint& point : campaign_.grid_points()) {
      const TrialFlags varied = point.applied_to(trial_);
      for (Index repeat = 0; repeat < campaign_.repeats; ++repeat) {
        all.push_back({point.label, repeat, varied.model.seeded(seed + repeat), varied.stress});
      }
    }
    return all;
  }

  features::Factor read_groups(std::span<const features::Dataset> datasets,
                               std::span<const Index> labelled, parallel::Log& log) const {
    if (group_.empty()) return {};
    const parallel::Comm self = parallel::Comm::self();
    const features::Factor all = features::read_factor(self, datasets, group_, log);
    std::vector<std::string> names;
    for (const Index cell : labelled) {
      if (all.codes[cell] < 0) throw InputError(group_, "some labelled cells have no group");
      names.push_back(all.levels[all.codes[cell]]);
    }
    features::Factor groups = features::make_factor(self, names);
    if (groups.levels.size() < 2)
      throw InputError(group_, "has one group, so none can be left out");
    return groups;
  }

  // Every rank opens all the cells for itself.
  evaluate::LabelStudy open(Run& run, std::vector<evaluate::LabelTrial> trials) const {
    const parallel::Comm self = parallel::Comm::self();
    const auto datasets = reference_.open(self, reference_.input.dataset_options(), run.log());
    evaluate::LabelStudy study{.reference = reference_.read(self, datasets, run.log()),
                               .priors = reference_.read_priors(self, run.options().seed),
                               .query = query_options_,
                               .trials = std::move(trials)};
    const std::vector<Index>& labelled = study.reference.cells.ids();
    study.names = compute::select_rows(features::cell_names(self, datasets), labelled);
    const features::Factor groups = read_groups(datasets, labelled, run.log());
    const Index count = group_.empty() || run.flags().given("folds") ? folds_ : 0;
    for (Index repeat = 0; repeat < campaign_.repeats; ++repeat) {
      study.folds.push_back(
          evaluate::label_folds(study, groups, count, run.options().seed + repeat));
    }
    return study;
  }

  Index folds_ = 5;
  std::string group_;
  std::string output_;
  ReferenceInput reference_;
  CampaignFlags campaign_;
  annotate::QueryOptions query_options_;
  TrialFlags trial_;
};

}  // namespace

std::unique_ptr<Command> make_crossval() { return std::make_unique<Crossval>(); }

}  // namespace priorgraph::cli
