#include "priorgraph/drug/prediction_tables.hpp"

#include <algorithm>
#include <set>

#include "priorgraph/io/text.hpp"
#include "priorgraph/parallel/error.hpp"

namespace priorgraph::drug {
namespace {

void write_responses(const std::string& path, const ResponseScale& scale, const Readout& readout,
                     const Predictions& predictions) {
  const Index samples = predictions.scores.rows;
  const Index pieces = std::ssize(predictions.scores.values) / 10'000 + 1;
  io::write_pieces(path, pieces, [&](Index piece) {
    io::CsvWriter csv;
    if (piece == 0) {
      readout.add_titles(csv.add("sample"));
      csv.end_row();
    }
    const Range rows = even_share(samples, piece, pieces);
    for (Index sample = rows.begin; sample < rows.end; ++sample) {
      for (Index j = 0; j < predictions.scores.columns; ++j) {
        const Index drug = predictions.drugs[j];
        const Estimate estimate = scale.estimate(drug, predictions.scores(sample, j));
        readout.add_fields(csv.add(predictions.samples[sample]), drug, estimate,
                           readout.killed(estimate.predicted));
        csv.end_row();
      }
    }
    return csv.text();
  });
}

// The bounds are averaged too: the errors of one group's cells are shared, and do not cancel.
void add_group(io::CsvWriter& csv, const std::string& title, const std::string& name,
               std::span<const Index> members, const ResponseScale& scale, const Readout& readout,
               const Predictions& predictions) {
  for (Index j = 0; j < predictions.scores.columns; ++j) {
    double predicted = 0, low = 0, high = 0, killed = 0;
    for (const Index sample : members) {
      const Estimate estimate = scale.estimate(predictions.drugs[j], predictions.scores(sample, j));
      predicted += estimate.predicted;
      low += estimate.low;
      high += estimate.high;
      killed += readout.killed(estimate.predicted);
    }
    const auto mean = [&](double sum) { return static_cast<float>(sum / members.size()); };
    readout.add_fields(csv.add(title).add(name).add(members.size()), predictions.drugs[j],
                       {mean(predicted), mean(low), mean(high)}, mean(killed));
    csv.end_row();
  }
}

std::string groups_table(const ResponseScale& scale, const Readout& readout,
                         const Predictions& predictions) {
  io::CsvWriter csv;
  readout.add_titles(csv.add("grouping").add("group").add("cells"));
  csv.end_row();
  for (const auto& [title, factor] : predictions.groupings) {
    std::vector<std::vector<Index>> members(factor.levels.size());
    for (Index sample = 0; sample < predictions.scores.rows; ++sample) {
      if (factor.codes[sample] >= 0 && !std::isnan(predictions.scores(sample, 0)))
        members[factor.codes[sample]].push_back(sample);
    }
    for (std::size_t group = 0; group < members.size(); ++group)
      add_group(csv, title, factor.levels[group], members[group], scale, readout, predictions);
  }
  return csv.text();
}

std::string drugs_table(const TrainedModel& trained, std::span<const Index> drugs) {
  io::CsvWriter csv;
  csv.add_row({"drug", "drug_name", "unit", "lowest_dose_uM", "top_dose_uM", "training_samples",
               "inner_correlation"});
  for (const Index i : drugs) {
    const Drug& drug = trained.drugs[i];
    csv.add(drug.id)
        .add(drug.name)
        .add(unit_name(trained.unit))
        .add(drug.lowest_dose)
        .add(drug.top_dose);
    csv.add(trained.training_samples[i]).add(trained.inner_correlation[i], 3).end_row();
  }
  return csv.text();
}

std::string pathways_table(const TrainedModel& trained, std::span<const Index> drugs) {
  const PathwayLinks& links = trained.pathways;
  io::CsvWriter csv;
  csv.add_row({"drug", "drug_name", "channel", "pathway", "genes", "correlation"});
  for (std::size_t i = 0; i < links.drugs.size(); ++i) {
    if (!std::ranges::binary_search(drugs, links.drugs[i])) continue;
    const Drug& drug = trained.drugs[links.drugs[i]];
    csv.add(drug.id).add(drug.name).add(kChannelNames[links.channels[i]]).add(links.sets[i]);
    csv.add(links.set_sizes[i]).add(links.correlations[i], 3).end_row();
  }
  return csv.text();
}

}  // namespace

std::vector<Index> find_drugs(const std::vector<Drug>& drugs,
                              const std::vector<std::string>& wanted) {
  std::set<Index> found;
  for (const std::string& name : wanted.empty() ? std::vector{std::string()} : wanted) {
    bool known = false;
    for (Index i = 0; i < std::ssize(drugs); ++i) {
      const auto is_named = [&](const std::string& text) {
        return io::upper_case(text) == io::upper_case(name);
      };
      if (!name.empty() && !is_named(drugs[i].id) && !is_named(drugs[i].name)) continue;
      found.insert(i);
      known = true;
    }
    if (!known) throw InputError("--only: the model has no drug " + io::in_quotes(name));
  }
  return {found.begin(), found.end()};
}

void write_predictions(const io::OutputFolder& folder, const TrainedModel& trained,
                       const Readout& readout, const Predictions& predictions) {
  write_responses(folder.file("responses.csv"), trained.model.scale, readout, predictions);
  if (!predictions.groupings.empty())
    io::write_file(folder.file("groups.csv"),
                   groups_table(trained.model.scale, readout, predictions));
  io::write_file(folder.file("drugs.csv"), drugs_table(trained, predictions.drugs));
  io::write_file(folder.file("pathways.csv"), pathways_table(trained, predictions.drugs));
}

}  // namespace priorgraph::drug
