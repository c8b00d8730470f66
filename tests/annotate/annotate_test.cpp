#include <algorithm>
#include <numeric>

#include "priorgraph/annotate/alignment.hpp"
#include "priorgraph/annotate/predict.hpp"
#include "priorgraph/annotate/shared_genes.hpp"
#include "priorgraph/annotate/train.hpp"
#include "priorgraph/compute/array.hpp"
#include "priorgraph/compute/linear_algebra.hpp"
#include "priorgraph/compute/rows.hpp"
#include "priorgraph/features/gene_choice.hpp"
#include "priorgraph/features/sampling.hpp"
#include "priorgraph/parallel/error.hpp"
#include "support/numbers.hpp"
#include "support/support.hpp"

namespace priorgraph::annotate {
namespace {

using compute::Device;
using compute::Matrix;
using compute::mix;
using compute::SparseRows;
using compute::uniform;
using testing::naive_product;
using testing::near;
using testing::world;

constexpr Index kGenes = 240;
constexpr Index kMarkersPerType = 20;

// Simulated cells. Cell i is of type i % types, which raises its own 20 genes; `platform` scales
// every gene.
SparseRows simulate(Range cells, Index types, compute::Key platform) {
  SparseRows rows{.columns = kGenes};
  for (Index cell = cells.begin; cell < cells.end; ++cell) {
    for (int gene = 0; gene < kGenes; ++gene) {
      const bool marks = gene % (kGenes / kMarkersPerType) == cell % types;
      const compute::Key key = mix(platform, cell, gene);
      if (uniform(key) > (marks ? 0.9F : 0.25F)) continue;
      rows.push(gene, std::log1p((marks ? 200.F : 20.F) * (0.3F + uniform(mix(key))) *
                                 (0.3F + uniform(mix(platform, gene)))));
    }
    rows.end_row();
  }
  return rows;
}

std::vector<std::int32_t> types_of(Range cells, Index types) {
  std::vector<std::int32_t> labels;
  for (Index cell = cells.begin; cell < cells.end; ++cell) labels.push_back(cell % types);
  return labels;
}

std::vector<std::string> gene_names() {
  std::vector<std::string> names;
  while (std::ssize(names) < kGenes) names.push_back("G" + std::to_string(1000 + names.size()));
  return names;
}

features::Cells as_cells(SparseRows rows, Range cells,
                         std::vector<std::string> genes = gene_names()) {
  std::vector<Index> ids(cells.size());
  std::iota(ids.begin(), ids.end(), cells.begin);
  return features::Cells::in_memory(std::move(rows), std::move(genes), ids);
}

Model train_on(Device& device, Index cells, const ModelOptions& options = {}) {
  const Range mine = device.comm().share(cells);
  const features::Factor labels{{"a", "b", "c", "d"}, types_of(mine, 4)};
  parallel::Log log;
  io::Checkpoints none;
  const Reference reference = make_reference(device.comm(), as_cells(simulate(mine, 4, 1), mine),
                                             {{"symbol", gene_names()}}, {&labels, 1},
                                             std::vector<std::int32_t>(mine.size()), log);
  return train(device, reference, {}, options, none, log);
}

Annotations annotate_cells(Device& device, const Model& model, const features::Cells& query,
                           const QueryOptions& options = {}) {
  parallel::Log log;
  io::Checkpoints none;
  return predict(device, model, query, std::vector<std::int32_t>(query.count()), {}, options, none,
                 log);
}

SparseRows random_profiles(Index rows, Index columns, compute::Key seed) {
  SparseRows profiles = testing::random_sparse(rows, columns, 0.6F, seed);
  for (Index i = 0; i < rows; ++i) {
    const auto row =
        std::span(profiles.values).subspan(profiles.offsets[i], profiles.row_values(i).size());
    const float length = std::sqrt(std::inner_product(row.begin(), row.end(), row.begin(), 0.F));
    for (float& value : row) value *= features::kProfileLength / length;
  }
  return profiles;
}

class Annotate : public ::testing::Test {
 protected:
  std::unique_ptr<Device> device_ = open_device(world(), compute::DeviceChoice::kAuto);
  parallel::Log log_;
};

TEST_F(Annotate, StatisticsAndChosenGenesMatchThePlantedOnes) {
  const Range mine = world().share(200);
  const auto statistics = features::survey_cells(*device_, as_cells(simulate(mine, 4, 1), mine),
                                                 types_of(mine, 4), 4, log_)
                              .statistics;
  const Matrix all = to_dense(simulate({0, 200}, 4, 1));
  Matrix mean(4, kGenes);
  Matrix variance(4, kGenes);
  for (Index i = 0; i < 200 * kGenes; ++i) mean(i / kGenes % 4, i % kGenes) += all.values[i] / 50;
  for (Index i = 0; i < 200 * kGenes; ++i) {
    variance(i / kGenes % 4, i % kGenes) +=
        std::pow(all.values[i] - mean(i / kGenes % 4, i % kGenes), 2.F) / 50;
  }
  EXPECT_TRUE(near(statistics.mean, mean));
  EXPECT_TRUE(near(statistics.variance, variance));
  for (const Index gene : features::top_positive(features::gene_relevance(statistics), 40))
    EXPECT_LT(gene % 12, 4);
}

TEST_F(Annotate, SamplesKeepSmallGroupsWholeAndShareTheRestEqually) {
  const Range mine = world().share(300);
  std::vector<std::int32_t> groups;
  std::vector<compute::Key> keys;
  for (Index i = mine.begin; i < mine.end; ++i) {
    groups.push_back(i < 10 ? 0 : i < 290 ? 1 + i % 2 : -1);
    keys.push_back(1000 - i);
  }
  std::vector<Index> rows = features::stratified_sample(world(), groups, 3, keys, 50);
  for (Index& row : rows) row += mine.begin;
  std::vector<Index> expected(50);
  std::iota(expected.begin(), expected.begin() + 10, 0);
  std::iota(expected.begin() + 10, expected.end(), 250);
  EXPECT_EQ(world().gather_all(rows), expected);
}

TEST_F(Annotate, ProfilesAreScaledFourthRootsAtOneLength) {
  const SparseRows cells{3, {0, 3, 3}, {0, 1, 2}, {std::log1p(81.F), 5, std::log1p(16.F)}};
  const features::ProfileGenes genes{{0, -1, 1}, {1, 2}};
  const auto dense = [&](const compute::SparseView& rows) {
    return to_dense(download(*device_, rows));
  };
  EXPECT_TRUE(near(dense(to_profiles(*device_, lend(*device_, cells), genes)),
                   Matrix::of(2, 2, {12, 16, 0, 0})));
  EXPECT_TRUE(near(dense(to_profiles(*device_, lend(*device_, cells), genes,
                                     Matrix::of(2, 2, {1, 2, 8, 9}), std::array{1, 0})),
                   Matrix::of(2, 2, {16, 12, 0, 0})));
}

TEST_F(Annotate, TheScorerSolvesWithTheShrunkenCovariance) {
  // With fewer genes than noise directions, the low-rank form is exact.
  const SparseRows profiles = random_profiles(90, 12, 2);
  const Range mine = world().share(90);
  Discriminant discriminant =
      fit_discriminant(*device_, testing::rows_of(profiles, mine), types_of(mine, 3),
                       std::vector(3, 1.F / 90), std::vector<Index>(3, 1 << 20));
  const Scorer scorer = make_scorer(*device_, discriminant);

  Matrix residuals = to_dense(profiles);
  for (Index i = 0; i < 90 * 12; ++i)
    residuals.values[i] -= discriminant.centroids(i / 12 % 3, i % 12);
  Matrix covariance = naive_product(transpose(residuals), residuals);
  for (Index i = 0; i < 144; ++i)
    covariance.values[i] = covariance.values[i] / 90 + (i % 13 == 0 ? 0.7F : 0);
  Matrix offsets = discriminant.centroids;
  compute::subtract_from_rows(offsets, scorer.centre);
  Matrix expected = transpose(testing::naive_solve(covariance, transpose(offsets)));
  Matrix actual = transpose(scorer.weights);
  const Matrix at_centroids = naive_product(offsets, scorer.weights);
  for (Index type = 0; type < 3; ++type)
    EXPECT_NEAR(at_centroids(type, type) * scorer.gain[type], 1, 1e-3);
  compute::normalise_rows(expected);
  compute::normalise_rows(actual);
  EXPECT_TRUE(near(actual, expected, 2e-3F));
}

TEST_F(Annotate, AlignmentRecoversEachBatchsShift) {
  // Every cell lies on its type's centroid, plus 1 on a gene of its batch's own.
  const Discriminant discriminant{Matrix::of(2, 4, {9, 0, 0, 0, 0, 9, 0, 0}), Matrix(4, 1), {0, 0}};
  const Range mine = world().share(4000);
  SparseRows profiles{.columns = 4};
  std::vector<std::int32_t> batches;
  for (Index i = mine.begin; i < mine.end; ++i) {
    batches.push_back(i / 2000);
    profiles.push(i % 2, 9);
    profiles.push(2 + batches.back(), 1);
    profiles.end_row();
  }
  // Two trusted types shrink the common shift, 1/2, to 2/3 of itself, and then each batch's rest.
  const Matrix shifts = align(*device_, discriminant, profiles, batches, 2).shifts;
  EXPECT_TRUE(
      near(shifts, Matrix::of(2, 4, {0, 0, 7.F / 9, 1.F / 9, 0, 0, 1.F / 9, 7.F / 9}), 0.01F));
}

TEST_F(Annotate, LabelsAnotherPlatformAndRejectsANewTypeAtAnyRankCount) {
  const Range mine = world().share(300);
  const Annotations found =
      annotate_cells(*device_, train_on(*device_, 200), as_cells(simulate(mine, 5, 2), mine));
  Index wrong = 0;
  for (Index i = 0; i < mine.size(); ++i) {
    const Index type = (mine.begin + i) % 5;
    wrong += type == 4 ? !found.is_unknown(i) : found.is_unknown(i) || found.best[i] != type;
  }
  EXPECT_LE(world().sum(wrong), 3);

  const auto alone = open_device(parallel::Comm::self(), compute::DeviceChoice::kCpu);
  const Annotations serial =
      annotate_cells(*alone, train_on(*alone, 200), as_cells(simulate({0, 300}, 5, 2), {0, 300}));
  EXPECT_TRUE(near(Matrix::column(world().gather_all(found.confidence)),
                   Matrix::column(serial.confidence), 0.01F));
}

TEST_F(Annotate, QueriesOfAnySizeAndInPartsAreLabelled) {
  const Model model = train_on(*device_, 120, {.sample_cells = 80});
  for (const Index cells : {1, 2, 3, 7, 700}) {
    const Range mine = world().share(cells);
    const Annotations found =
        annotate_cells(*device_, model, as_cells(simulate(mine, 4, 3), mine), {.graph_cells = 300});
    EXPECT_EQ(found.best, types_of(mine, 4)) << cells;
    EXPECT_LE(world().sum<Index>(std::ranges::count_if(
                  found.novelty, [](float novelty) { return !(novelty < 0.95F); })),
              cells / 50);
  }
}

TEST_F(Annotate, ASavedModelServesAQueryThatLacksFewOrMostGenes) {
  const testing::ScratchFolder scratch;
  save_model(world(), scratch.path("model.h5"), train_on(*device_, 200));
  const Range mine = world().share(100);
  for (const Index kept : {kGenes - 1, kGenes / 4}) {
    features::SharedGenes shared{
        {{"symbol", gene_names()}}, {}, std::vector<std::int32_t>(kGenes, -1)};
    shared.names[0].names.resize(kept);
    std::iota(shared.gene_of_model_gene.begin(), shared.gene_of_model_gene.begin() + kept, 0);
    const Model model =
        for_shared_genes(*device_, load_model(world(), scratch.path("model.h5")), shared, {}, log_);
    const SparseRows query =
        features::restrict_genes(simulate(mine, 4, 4), shared.gene_of_model_gene, kept);
    EXPECT_EQ(annotate_cells(*device_, model, as_cells(query, mine, shared.genes())).best,
              types_of(mine, 4))
        << kept;
  }
}

TEST_F(Annotate, AModelWhosePartsDisagreeIsRefused) {
  io::Parts parts("graph");
  put_model(world(), parts, train_on(*device_, 40));
  for (const char* name : {"network/weights", "profile/scale", "profile/uncertainty"}) {
    io::Parts damaged = parts;
    damaged.put(name, std::vector<float>(3));
    EXPECT_THROW(get_model(world(), damaged), InputError) << name;
  }
}

}  // namespace
}  // namespace priorgraph::annotate
