#include <cmath>
#include <random>

#include <gmock/gmock.h>

#include "priorgraph/compute/array.hpp"
#include "priorgraph/compute/rows.hpp"
#include "priorgraph/features/cell_stream.hpp"
#include "priorgraph/io/h5ad_writer.hpp"
#include "support/refusal.hpp"
#include "support/support.hpp"

namespace priorgraph::features {
namespace {

using compute::Matrix;
using compute::SparseRows;
using ::testing::HasSubstr;
using testing::refusal;
using testing::ScratchFolder;
using testing::world;
using Texts = std::vector<std::string>;

constexpr int kGenes = 120;

Matrix random_counts(Index cells, unsigned seed) {
  std::mt19937 random(seed);
  Matrix counts(cells, kGenes);
  for (Index cell = 0; cell < cells; ++cell) {
    const double depth = 1 + random() % 4;
    for (int gene = 0; gene < kGenes; ++gene) {
      counts(cell, gene) = std::poisson_distribution(depth * 30 / (1 + gene))(random);
    }
  }
  return counts;
}

Matrix on_scale(Matrix values, Scale scale, double target) {
  for (Index cell = 0; cell < values.rows && scale != Scale::counts; ++cell) {
    double total = 0;
    for (const float value : values.row(cell)) total += value;
    for (float& value : values.row(cell)) {
      const double linear = value * target / total;
      value = scale == Scale::tpm ? linear : std::log1p(linear) / log_of_base(scale);
    }
  }
  return values;
}

SparseRows rows_of(const Matrix& dense, Range cells, int genes = kGenes) {
  SparseRows rows{.columns = genes};
  for (Index cell = cells.begin; cell < cells.end; ++cell) {
    for (int gene = 0; gene < genes; ++gene) {
      if (dense(cell, gene) != 0) rows.push(gene, dense(cell, gene));
    }
    rows.end_row();
  }
  return rows;
}

/// G100, G101, ..., which sort as they are numbered.
Texts gene_names() {
  Texts names;
  for (int gene = 0; gene < kGenes; ++gene) names.push_back("G" + std::to_string(100 + gene));
  return names;
}

Dataset dataset_of(const std::string& path, const Matrix& values,
                   const Texts& genes = gene_names()) {
  Texts cells;
  const Range mine = world().share(values.rows);
  for (Index cell = mine.begin; cell < mine.end; ++cell)
    cells.push_back("c" + std::to_string(cell));
  io::write_h5ad(world(), path, {{[&](Range run) { return rows_of(values, run); }}},
                 {.namings = {{"", genes}}}, cells, {});
  parallel::Log log;
  return open_dataset(world(), path, {}, log);
}

Matrix streamed(const Cells& cells) {
  SparseRows all{.columns = std::ssize(cells.genes())};
  cells.for_each_block([&](Index first, const SparseRows& block) {
    EXPECT_EQ(first, all.rows());
    all.append_rows(block, {0, block.rows()});
  });
  EXPECT_EQ(all.rows(), cells.count());
  const auto device = open_device(parallel::Comm::self(), compute::DeviceChoice::kAuto);
  cells.for_each_block(*device, [&](Index first, const compute::SparseView& block) {
    SparseRows same{.columns = all.columns};
    same.append_rows(all, {first, first + block.rows});
    EXPECT_TRUE(download(*device, block) == same);
  });
  EXPECT_THAT(all.values, ::testing::Each(::testing::Gt(0)));
  return compute::to_dense(all);
}

Cells cells_of(std::span<const Dataset> datasets, const StreamOptions& options = {}) {
  parallel::Log log;
  return stream_cells(world(), datasets, match_genes(datasets, {}, log), options);
}

void expect_normalised(const Matrix& found, const Matrix& counts, const std::vector<Index>& ids) {
  for (Index row = 0; row < found.rows; ++row) {
    double total = 0;
    for (int gene = 0; gene < found.columns; ++gene) total += counts(ids[row], gene);
    for (int gene = 0; gene < found.columns; ++gene) {
      ASSERT_NEAR(found(row, gene), std::log1p(1e4 * counts(ids[row], gene) / total), 5e-6);
    }
  }
}

TEST(Stream, GivesTheSameValuesFromEveryScale) {
  const ScratchFolder scratch;
  const Matrix counts = random_counts(50, 1);
  for (const Scale scale : {Scale::counts, Scale::tpm, Scale::log, Scale::log2, Scale::log10}) {
    for (const double target : {1.0, 1e4, 1e6}) {
      if (target == 1 && scale != Scale::tpm) continue;
      const Dataset dataset = dataset_of(scratch.path("a.h5ad"), on_scale(counts, scale, target));
      EXPECT_EQ(scale_name(dataset.values.scale), scale_name(scale));
      const Cells cells = cells_of({&dataset, 1});
      expect_normalised(streamed(cells), counts, cells.ids());
    }
  }
}

TEST(Scale, ShowsInCutAndRoundedValuesAndInOneCell) {
  for (const Scale scale : {Scale::log, Scale::log2}) {
    Matrix values = on_scale(random_counts(40, 2), scale, 1e4);
    EXPECT_EQ(detect_scale(rows_of(values, {0, 1})).scale, scale);
    for (float& value : values.values) value = std::round(value * 100) / 100;
    const DetectedScale cut = detect_scale(rows_of(values, {0, 40}, kGenes / 2));
    EXPECT_EQ(cut.scale, scale);
    EXPECT_FALSE(cut.base_assumed);
  }
  EXPECT_EQ(detect_scale({3, {0, 2}, {0, 1}, {-0.5F, 2}}).scale, Scale::scaled);
  EXPECT_TRUE(detect_scale({3, {0, 2}, {0, 1}, {0.5F, 2.7F}}).base_assumed);
}

TEST(Scale, ShowsGenesThatWereScaledWithoutCentring) {
  std::mt19937 random(7);
  Matrix counts(128, 600);
  for (Index i = 0; i < 128 * 600; ++i)
    counts.values[i] = std::poisson_distribution(30.0 / (1 + i % 600))(random);
  Matrix values = on_scale(counts, Scale::log, 1e4);
  EXPECT_EQ(detect_scale(rows_of(values, {0, 128}, 600)).scale, Scale::log);
  for (Index gene = 0; gene < 600; ++gene) {
    double mean = 0, square = 1e-9;
    for (Index cell = 0; cell < 128; ++cell) {
      mean += values(cell, gene) / 128;
      square += values(cell, gene) * values(cell, gene) / 128;
    }
    for (Index cell = 0; cell < 128; ++cell) values(cell, gene) /= std::sqrt(square - mean * mean);
  }
  EXPECT_EQ(detect_scale(rows_of(values, {0, 128}, 600)).scale, Scale::scaled);
}

TEST(Stream, IgnoresBlocksCacheAndHowCellsAreSplitOverFiles) {
  const ScratchFolder scratch;
  const Matrix counts = random_counts(700, 3);
  const Dataset one = dataset_of(scratch.path("one.h5ad"), counts);
  const Matrix expected = streamed(cells_of({&one, 1}));
  const std::vector two{
      dataset_of(scratch.path("a.h5ad"), compute::to_dense(rows_of(counts, {0, 130}))),
      dataset_of(scratch.path("b.h5ad"), compute::to_dense(rows_of(counts, {130, 700})))};
  std::mt19937 random(world().rank());
  for (const StreamOptions options : {StreamOptions{0, 1}, {0, 20000}, {30000, 999}, {}}) {
    const Cells cells = cells_of(two, options);
    for (const unsigned sparseness : {90, 3, 1, 1}) {
      std::vector<Index> rows;
      for (Index row = 0; row < cells.count(); ++row) {
        if (random() % sparseness == 0) rows.push_back(row);
      }
      EXPECT_TRUE(streamed(cells.subset(rows)) == compute::select_rows(expected, rows));
    }
  }
}

TEST(Stream, SumsRepeatedGenesBeforeTheLog) {
  const ScratchFolder scratch;
  Matrix counts = random_counts(9, 4);
  Texts genes = gene_names();
  genes[kGenes - 1] = "g100";
  genes[kGenes - 2] = "AB_CD3";
  const Dataset dataset =
      dataset_of(scratch.path("a.h5ad"), on_scale(counts, Scale::log, 1e4), genes);
  for (Index cell = 0; cell < counts.rows; ++cell) counts(cell, 0) += counts(cell, kGenes - 1);
  const Cells cells = cells_of({&dataset, 1});
  ASSERT_EQ(cells.genes().size(), kGenes - 2);
  expect_normalised(streamed(cells), counts, cells.ids());
}

TEST(Stream, RestrictingGenesEqualsNormalisingOverFewer) {
  const Matrix counts = random_counts(4, 5);
  std::vector<std::int32_t> new_gene(kGenes, -1);
  for (int gene = 0; gene < 30; ++gene) new_gene[gene] = gene;
  const SparseRows rows =
      restrict_genes(rows_of(on_scale(counts, Scale::log, 1e4), {0, 4}), new_gene, 30);
  expect_normalised(streamed(Cells::in_memory(rows, Texts(30), {0, 1, 2, 3})), counts,
                    {0, 1, 2, 3});
}

TEST(Stream, RefusesAValueThatIsNoCountOnEveryRank) {
  const ScratchFolder scratch;
  for (const float value : {-1.F, NAN, INFINITY}) {
    Matrix counts = random_counts(300, 6);
    counts(299, 7) = value;
    const Dataset dataset = dataset_of(scratch.path("a.h5ad"), counts);
    const Cells cells = cells_of({&dataset, 1});
    EXPECT_THAT(refusal([&] { world().agree([&] { streamed(cells); }); }),
                HasSubstr("cell 'c299' and gene 'G107'"));
  }
}

}  // namespace
}  // namespace priorgraph::features
