#include <random>

#include <gmock/gmock.h>

#include "../../src/io/entry_store.hpp"
#include "priorgraph/compute/rows.hpp"
#include "priorgraph/io/h5ad_writer.hpp"
#include "support/refusal.hpp"
#include "support/support.hpp"

namespace priorgraph::io {
namespace {

using compute::Matrix;
using compute::SparseRows;
using ::testing::HasSubstr;
using testing::refusal;
using testing::ScratchFolder;
using testing::world;
using Texts = std::vector<std::string>;

SparseRows rows_of(const Matrix& dense, Range cells) {
  SparseRows rows{.columns = dense.columns};
  for (Index cell = cells.begin; cell < cells.end; ++cell) {
    for (int gene = 0; gene < dense.columns; ++gene) {
      if (dense(cell, gene) != 0) rows.push(gene, dense(cell, gene));
    }
    rows.end_row();
  }
  return rows;
}

Texts numbered(const std::string& stem, Range numbers) {
  Texts names;
  for (Index i = numbers.begin; i < numbers.end; ++i) names.push_back(stem + std::to_string(i));
  return names;
}

Matrix random_counts(Index cells, Index genes) {
  std::mt19937 random(cells);
  Matrix counts(cells, genes);
  for (float& value : counts.values) value = random() % 3 == 0 ? 1 + random() % 200 : 0;
  return counts;
}

std::shared_ptr<const CellSource> open(const std::string& path, const FileOptions& options = {}) {
  return open_cell_file(world(), path, options).matrices[0].open();
}

/// Reads this rank's share, and then runs of cells in any order.
void expect_holds(const CellSource& source, const Matrix& counts) {
  ASSERT_EQ(source.cell_count(), counts.rows);
  EXPECT_EQ(source.features().namings[0].names, numbered("gene", {0, counts.columns}));
  std::mt19937 random(world().rank());
  Range cells = world().share(counts.rows);
  source.expect(cells);
  for (int turn = 0; turn < 5; ++turn) {
    EXPECT_TRUE(source.read(cells) == rows_of(counts, cells));
    EXPECT_EQ(source.cell_names(cells), numbered("cell", cells));
    cells.begin = random() % counts.rows;
    cells.end = cells.begin + random() % (counts.rows - cells.begin + 1);
  }
}

TEST(H5ad, ComesBackAsWrittenWithAnyBlockSize) {
  for (const auto& [cells, block] : {std::pair<Index, Index>{1, 5}, {2, 1}, {700, 64}}) {
    const ScratchFolder scratch;
    const Matrix counts = random_counts(cells, 300);
    const Range mine = world().share(cells);
    const CellData data{.columns = {{"type", Categories{{"α", "β"}, std::vector(mine.size(), 1)}}}};
    write_h5ad(world(), scratch.path("a.h5ad"),
               {{[&](Range run) { return rows_of(counts, run); }, block}},
               {.namings = {{"", numbered("gene", {0, 300})}}}, numbered("cell", mine), data);
    const CellData more{{{"score", std::vector(mine.size(), 0.5)}},
                        {{"X_map", Matrix(mine.size(), 2)}}};
    write_annotated_copy(world(), scratch.path("a.h5ad"), {}, scratch.path("b.h5ad"), more);

    const auto source = open(scratch.path("b.h5ad"));
    expect_holds(*source, counts);
    EXPECT_EQ(source->column("type", {0, cells}), Texts(cells, "β"));
    EXPECT_EQ(source->column("score", {0, cells}), Texts(cells, "0.5"));
  }
}

std::string as_text(const Matrix& matrix, const std::string& row_stem,
                    const std::string& column_stem) {
  std::string text;
  for (const std::string& name : numbered(column_stem, {0, matrix.columns})) text += "," + name;
  for (Index row = 0; row < matrix.rows; ++row) {
    text += "\r\n" + row_stem + std::to_string(row);
    for (const float value : matrix.row(row)) text += "," + std::to_string(static_cast<int>(value));
  }
  return text;
}

TEST(TextMatrix, IsReadEitherWayRound) {
  const ScratchFolder scratch;
  const Matrix counts = random_counts(250, 400);
  expect_holds(*open(scratch.write("a.csv", as_text(counts, "cell", "gene"))), counts);
  expect_holds(*open(scratch.write("b.csv", as_text(compute::transpose(counts), "gene", "cell"))),
               counts);
  const std::string unclear = scratch.write("c.csv", as_text(counts, "x", "y"));
  EXPECT_THAT(refusal([&] { open(unclear); }), HasSubstr("--rows"));
  EXPECT_EQ(open(unclear, {.orientation = Orientation::genes_in_rows})->cell_count(), 400);
  EXPECT_THAT(refusal([&] {
                open(scratch.write("d.csv", as_text(counts, "cell", "gene") + "\nlast,1,2"));
              }),
              HasSubstr("line 252: has 3 fields"));
}

TEST(TextMatrix, KeepsTextColumnsApartAndReadsDecimalCommas) {
  const ScratchFolder scratch;
  const auto source = open(
      scratch.write("a.csv", "Run 7;;;\nid;ACTB;type;RPL3\nx;1,5;B;0\n;;;\ny;\"2\";T;1.000,5\n"));
  EXPECT_EQ(source->features().namings[0].names, (Texts{"ACTB", "RPL3"}));
  EXPECT_EQ(source->column("type", {0, 2}), (Texts{"B", "T"}));
  EXPECT_EQ(compute::to_dense(source->read({0, 2})).values, (std::vector{1.5F, 0.F, 2.F, 1000.5F}));
}

TEST(TextMatrix, FindsNamesInAnyColumnAndLeavesOutTotals) {
  const ScratchFolder scratch;
  const auto source =
      open(scratch.write("a.csv", "ACTB,cell,RPL3,Sum\n7,x,1,8\n9,y,0,9\n16,Total,1,17\n"));
  EXPECT_EQ(source->features().namings[0].names, (Texts{"ACTB", "RPL3"}));
  EXPECT_EQ(source->cell_names({0, source->cell_count()}), (Texts{"x", "y"}));
}

TEST(MatrixMarket, IsReadInAnyOrderOfEntries) {
  const ScratchFolder scratch;
  const Matrix counts = random_counts(250, 400);
  const SparseRows by_gene = compute::transpose(rows_of(counts, {0, 250}));
  std::string entries;
  for (Index gene = 0; gene < 400; ++gene) {
    for (const std::int32_t cell : by_gene.row_indices(gene)) {
      entries += std::to_string(gene + 1) + " " + std::to_string(cell + 1) + " " +
                 std::to_string(counts(cell, gene)) + "\n";
    }
  }
  const auto lines = [](const Texts& names) {
    std::string text;
    for (const std::string& name : names) text += name + "\n";
    return text;
  };
  scratch.write("run_genes.tsv", lines(numbered("gene", {0, 400})));
  scratch.write("run_barcodes.tsv", lines(numbered("cell", {0, 250})));
  const auto with_entries = [&](const std::string& body) {
    scratch.write("run_matrix.mtx", "%%MatrixMarket matrix coordinate real general\n%\n400 250 " +
                                        std::to_string(by_gene.entries()) + "\n" + body);
    return open(scratch.path(""));
  };
  expect_holds(*with_entries(entries), counts);
  EXPECT_THAT(refusal([&] { with_entries("1 1 1\n")->read({0, 1}); }), HasSubstr("is truncated"));
  EXPECT_THAT(refusal([&] {
                with_entries("1 1 1\n401 1 1\n")->read({0, 1});
              }),
              HasSubstr("line 5: the entry at 401, 1 lies outside"));
}

TEST(EntryStore, GivesTheSameRowsFromMemoryAndFromDisk) {
  constexpr int kCells = 600;
  constexpr int kSpacing = 3000;
  Matrix values = random_counts(kCells, 40);
  for (float& value : values.values) value *= 1.5F;
  for (const Index budget : {0, 9000, 1 << 20}) {
    EntryStore store(budget);
    for (int gene = 0; gene < values.columns; ++gene) {
      std::vector<Entry> entries;
      for (int cell = 0; cell < kCells; ++cell) {
        if (values(cell, gene) != 0) entries.push_back({cell, kSpacing * gene, values(cell, gene)});
      }
      store.add(entries);
    }
    for (const Range cells : {Range{0, kCells}, Range{17, 18}, Range{250, 520}}) {
      SparseRows expected = rows_of(values, cells);
      for (std::int32_t& gene : expected.indices) gene *= kSpacing;
      EXPECT_TRUE(store.read(cells, values.columns) == expected);
    }
    EXPECT_EQ(store.read({5000, 5002}, 1).offsets, (std::vector<Index>{0, 0, 0}));
  }
}

}  // namespace
}  // namespace priorgraph::io
