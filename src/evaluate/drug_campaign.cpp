#include "priorgraph/evaluate/drug_campaign.hpp"

#include <algorithm>
#include <charconv>

#include <fmt/core.h>

#include "priorgraph/compute/rows.hpp"
#include "priorgraph/compute/statistics.hpp"
#include "priorgraph/io/text.hpp"
#include "priorgraph/learn/ridge.hpp"
#include "priorgraph/parallel/error.hpp"

namespace priorgraph::evaluate {
namespace {

using compute::Matrix;
using drug::Panel;

Folds chosen_folds(const Panel& panel, const std::string& choice, const features::Factor& tissues,
                   compute::Key seed, parallel::Log& log) {
  Index count = 0;
  if (!choice.empty() && std::from_chars(choice.data(), choice.data() + choice.size(), count).ptr ==
                             choice.data() + choice.size()) {
    return random_folds(panel.keys, {.count = count, .groups = panel.groups.codes, .seed = seed});
  }
  if (io::upper_case(choice) == "LOO")
    return panel.groups.codes.empty() ? leave_one_out(panel.samples) : panel.groups;
  if (choice != "tissue") return drug::read_sample_factor(panel, choice, "fold", log);
  if (tissues.codes.empty()) throw InputError("--folds tissue needs --tissue");
  return tissues;
}

void require_whole_groups(const features::Factor& groups, const Folds& folds) {
  std::map<std::int32_t, std::int32_t> fold_of_group;
  for (std::size_t i = 0; i < groups.codes.size(); ++i) {
    const std::int32_t group = groups.codes[i];
    if (group < 0 ||
        fold_of_group.try_emplace(group, folds.codes[i]).first->second == folds.codes[i])
      continue;
    throw InputError("--folds splits the group " + io::in_quotes(groups.levels[group]) +
                     ", whose held-out cells would then be predicted from their own sample");
  }
}

learn::RidgePredictions ridge_baseline(compute::Device& device, const Panel& panel,
                                       const Split& split) {
  const compute::SparseRows profiles = select_rows(panel.profiles, split.training);
  drug::GeneMoments moments(profiles.columns);
  moments.add(profiles);
  const drug::GeneScaling scaling = drug::fit_gene_scaling(moments);
  return learn::ridge_regression(device, standardise(scaling, profiles),
                                 select_rows(panel.responses.values, split.training),
                                 standardise(scaling, select_rows(panel.profiles, split.held_out)));
}

// This baseline costs more than the model, as each drug has its own samples and penalty. Where
// every sample is left out in turn, one fit gives all its predictions in closed form.
void put_ridge(io::Parts& result, compute::Device& device, const Panel& panel,
               const DrugTrial& trial, Index fold) {
  if (trial.folds.levels.size() == panel.samples.size() &&
      std::ssize(panel.samples) <= drug::kMostKernelSamples) {
    if (fold == 0)
      result.put("ridge_of_all", ridge_baseline(device, panel, split_of(trial.folds, -1)).left_out);
    return;
  }
  Split split = split_of(trial.folds, fold);
  split.training = drug::shuffled_rows(panel, split.training, trial.options.seed);
  split.training.resize(std::min(std::ssize(split.training), drug::kMostKernelSamples));
  result.put("ridge", ridge_baseline(device, panel, split).queries);
}

std::vector<float> drug_means(const Panel& panel, std::span<const Index> rows) {
  const Matrix by_drug = transpose(select_rows(panel.responses.values, rows));
  std::vector<float> means(by_drug.rows);
  for (Index drug = 0; drug < by_drug.rows; ++drug)
    means[drug] = compute::measured_mean(by_drug.row(drug));
  return means;
}

void put_means(io::Parts& result, const Panel& panel, const features::Factor& tissues,
               const Split& split) {
  const std::vector<float> overall = drug_means(panel, split.training);
  Matrix means(std::ssize(split.held_out), std::ssize(overall));
  for (Index i = 0; i < means.rows; ++i) std::ranges::copy(overall, means.row(i).begin());
  result.put("drug_mean", means);
  if (tissues.codes.empty()) return;
  std::map<std::int32_t, std::vector<float>> of_tissue{{-1, overall}};
  for (Index i = 0; i < means.rows; ++i) {
    const std::int32_t tissue = tissues.codes[split.held_out[i]];
    if (!of_tissue.contains(tissue)) {
      std::vector<Index> alike;
      std::ranges::copy_if(split.training, std::back_inserter(alike),
                           [&](Index row) { return tissues.codes[row] == tissue; });
      of_tissue[tissue] = drug_means(panel, alike);
    }
    const std::vector<float>& own = of_tissue[tissue];
    for (const Index drug : compute::measured_positions(own)) means(i, drug) = own[drug];
  }
  result.put("tissue_mean", means);
}

void put_estimates(io::Parts& result, const drug::ResponseScale& scale,
                   const drug::Scores& scores) {
  const auto put = [&](const char* name, Matrix values, float drug::Estimate::*field) {
    for (Index i = 0; i < values.rows; ++i) {
      for (Index drug = 0; drug < values.columns; ++drug)
        values(i, drug) = scale.estimate(drug, values(i, drug)).*field;
    }
    result.put(name, std::move(values));
  };
  put("combined", scores.combined, &drug::Estimate::predicted);
  put("low", scores.combined, &drug::Estimate::low);
  put("high", scores.combined, &drug::Estimate::high);
  put("graph", scores.graph, &drug::Estimate::predicted);
  put("kernel", scores.kernel, &drug::Estimate::predicted);
}

}  // namespace

Folds drug_folds(const Panel& panel, const std::string& choice, const features::Factor& tissues,
                 compute::Key seed, parallel::Log& log) {
  Folds folds = chosen_folds(panel, choice, tissues, seed, log);
  if (folds.levels.empty())
    throw InputError("--folds " + choice + " gives none of the samples a fold");
  require_whole_groups(panel.groups, folds);
  std::vector<Index> training(folds.levels.size(), std::ssize(panel.samples));
  for (const std::int32_t fold : folds.codes) {
    if (fold < 0 || --training[fold] >= drug::kFewestTrainingSamples) continue;
    throw InputError(fmt::format("--folds: the fold {} leaves under {} samples to train on",
                                 io::in_quotes(folds.levels[fold]), drug::kFewestTrainingSamples));
  }
  return folds;
}

DrugTasks::DrugTasks(const Panel& panel, const drug::Priors& priors,
                     const features::Factor& tissues, const std::vector<DrugTrial>& trials)
    : panel_(panel), priors_(priors), tissues_(tissues), trials_(trials) {
  for (const DrugTrial& trial : trials)
    first_tasks_.push_back(count() + std::ssize(trial.folds.levels));
}

Index DrugTasks::most_at_once() const {
  // A fold holds several copies of its samples' genes and responses, and of their kernels.
  const Index samples = std::ssize(panel_.samples);
  const Index seen = std::min(samples, drug::kMostKernelSamples);
  const Index bytes =
      32 * samples * (panel_.profiles.columns + panel_.responses.values.columns) + 48 * seen * seen;
  return (Index{1} << 32) / bytes + 1;
}

io::Parts DrugTasks::operator()(Index task, compute::Device& device, parallel::Log& log) const {
  const Index number = std::ranges::upper_bound(first_tasks_, task) - first_tasks_.begin() - 1;
  const DrugTrial& trial = trials_[number];
  const Index fold = task - first_tasks_[number];
  const Split split = split_of(trial.folds, fold);
  const drug::Model model =
      fit_model(device, panel_, split.training, priors_, trial.options, log).model;

  io::Parts result("drug fold");
  put_estimates(
      result, model.scale,
      predict_scores(device, model,
                     standardise(model.scaling, select_rows(panel_.profiles, split.held_out))));
  put_means(result, panel_, tissues_, split);
  if (number == trial.repeat) put_ridge(result, device, panel_, trial, fold);
  result.put("notes", log.notes());
  result.put("warnings", log.warnings());
  return result;
}

HeldOut DrugTasks::collect(const Campaign& campaign, Index trial) const {
  const Matrix& measured = panel_.responses.values;
  HeldOut joined;
  for (Index task = first_tasks_[trial]; task < first_tasks_[trial + 1]; ++task) {
    const io::Parts result = campaign.result(task);
    const std::vector<Index> rows =
        split_of(trials_[trial].folds, task - first_tasks_[trial]).held_out;
    for (const auto& [name, array] : result.arrays()) {
      if (name == "ridge_of_all") {
        joined["ridge"] = result.get<Matrix>(name);
      } else if (array.shape.size() == 2) {
        const auto part = result.get<Matrix>(name);
        result.require(part.rows == std::ssize(rows) && part.columns == measured.columns, name);
        Matrix& whole =
            joined.try_emplace(name, measured.rows, measured.columns, NAN).first->second;
        for (Index i = 0; i < part.rows; ++i)
          std::ranges::copy(part.row(i), whole.row(rows[i]).begin());
      }
    }
  }
  if (const Index first = trials_[trial].repeat; first != trial)
    joined["ridge"] = collect(campaign, first).at("ridge");
  return joined;
}

void DrugTasks::replay_log(const Campaign& campaign, parallel::Log& log) {
  const io::Parts first = campaign.result(0);
  for (const std::string& note : first.get<std::vector<std::string>>("notes"))
    log.note("first fold: " + note);
  for (const std::string& warning : first.get<std::vector<std::string>>("warnings"))
    log.warn("first fold: " + warning);
}

}  // namespace priorgraph::evaluate
