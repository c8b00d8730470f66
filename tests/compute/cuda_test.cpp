#include <algorithm>
#include <cfloat>
#include <functional>
#include <numeric>

#include <gmock/gmock.h>

#include "priorgraph/compute/array.hpp"
#include "priorgraph/compute/moments.hpp"
#include "priorgraph/compute/row_kernels.hpp"
#include "priorgraph/compute/rows.hpp"
#include "priorgraph/parallel/error.hpp"
#include "support/numbers.hpp"
#include "support/support.hpp"

namespace priorgraph::compute {
namespace {

using testing::near;
using testing::random_matrix;
using testing::random_sparse;
using testing::world;

// Quarters multiply and add without rounding and often tie, so selections must agree exactly.
template <class Values>
Values in_quarters(Values matrix) {
  for (float& value : matrix.values) value = std::ceil(4 * value) / 4;
  return matrix;
}

// Rows that run from empty to full.
SparseRows ragged(Index rows, Index columns, Key seed) {
  SparseRows matrix{.columns = columns};
  for (Index i = 0; i < rows; ++i) {
    const float density = std::array{0.1F, 0.F, 0.02F, 1.F, 0.3F}[i % 5];
    matrix.append_rows(random_sparse(1, columns, density, mix(seed, i)), {0, 1});
  }
  return in_quarters(matrix);
}

template <class T>
Matrix as_floats(Device& device, const Array<T>& array) {
  Matrix matrix(array.rows, array.columns);
  std::ranges::copy(download(device, array).values, matrix.values.begin());
  return matrix;
}

class Cuda : public ::testing::Test {
 protected:
  using Results = std::vector<Matrix>;

  static void SetUpTestSuite() {
    try {
      gpu_ = open_device(world(), DeviceChoice::kCuda);
    } catch (const InputError& error) {
      why_not_ = error.what();
    }
  }
  static void TearDownTestSuite() { gpu_.reset(); }
  void SetUp() override {
    if (!gpu_) GTEST_SKIP() << why_not_;
  }

  // The GPU must agree with the CPU, and give the same bits when asked again.
  static void compare(const std::function<Results(Device&)>& work, float tolerance = 0) {
    const Results expected = work(*open_device(world(), DeviceChoice::kCpu));
    const Results actual = work(*gpu_);
    for (std::size_t i = 0; i < expected.size(); ++i) {
      EXPECT_TRUE(near(actual[i], expected[i], tolerance)) << "result " << i;
    }
    EXPECT_TRUE(work(*gpu_) == actual);
  }

  static inline std::unique_ptr<Device> gpu_;
  static inline std::string why_not_;
};

TEST(OpenDevice, AutoFallsBackToTheCpuExactlyWhenCudaIsRefused) {
  const std::string automatic = open_device(world(), DeviceChoice::kAuto)->name();
  try {
    EXPECT_EQ(open_device(world(), DeviceChoice::kCuda)->name(), automatic);
    EXPECT_THAT(automatic, ::testing::StartsWith("cuda"));
  } catch (const InputError& error) {
    EXPECT_THAT(error.what(), ::testing::StartsWith("--device cuda: "));
    EXPECT_EQ(automatic, "cpu");
  }
}

TEST_F(Cuda, ReusedMemoryIsZeroAndMayOutliveItsDevice) {
  upload(*gpu_, Matrix(300, 7, 1.F));
  EXPECT_EQ(download(*gpu_, zeros(*gpu_, 300, 7)), Matrix(300, 7));
  EXPECT_GT(gpu_->free_memory().value_or(0), 0);
  EXPECT_THROW(gpu_->allocate(std::size_t{1} << 44), std::runtime_error);
  const auto orphan = zeros(*open_own_device(world(), DeviceChoice::kCuda), 5, 5);
  EXPECT_NE(orphan.data, nullptr);
}

TEST_F(Cuda, DenseProductsOnWindows) {
  for (const auto [rows, terms] : {std::array{0, 5}, {5, 0}, {1, 1}, {70, 33}, {9, 3000}}) {
    for (const Product how : {Product{}, Product{true, false, 0.5F, 0}, Product{false, true, 2, 1},
                              Product{true, false, 1, -0.5F}}) {
      SCOPED_TRACE(::testing::Message() << rows << " by " << terms << ", keep " << how.keep);
      const Matrix a = random_matrix(rows, terms, 1);
      const Matrix b = random_matrix(terms, 11, 2);
      // TF32 would miss this tolerance.
      compare(
          [&, rows = rows](Device& device) -> Results {
            const auto c = upload(device, random_matrix(rows, 14, 3));
            device.multiply(upload(device, how.transpose_a ? transpose(a) : a),
                            upload(device, how.transpose_b ? transpose(b) : b),
                            c.column_range({1, 12}), how);
            return {download(device, c)};
          },
          2e-4F);
    }
  }
}

TEST_F(Cuda, SparseProductOnAlignedAndUnalignedWindows) {
  for (const Index rows : {0, 1, 37}) {
    for (const Range window : {Range{0, 0}, {0, 1}, {4, 20}, {1, 17}, {0, 51}, {0, 140}}) {
      SCOPED_TRACE(::testing::Message() << rows << " by " << window.size());
      compare([&](Device& device) -> Results {
        const auto b = upload(device, in_quarters(random_matrix(60, 140, 4)));
        const auto c = upload(device, Matrix(rows, 140, 7.F));
        device.multiply(upload(device, ragged(rows, 60, 5)), b.column_range(window),
                        c.column_range(window));
        return {download(device, c)};
      });
    }
  }
}

TEST_F(Cuda, PrunedProductKeepsTheSameEntries) {
  // The last has more rows than the GPU has hash tables.
  for (const auto [rows, terms, keep] :
       {std::array{0, 9, 3}, {4, 0, 3}, {23, 40, 1}, {23, 40, 30}, {11, 40, 200}, {8300, 3, 2}}) {
    SCOPED_TRACE(::testing::Message() << rows << " rows, keeping " << keep);
    const SparseRows a = ragged(rows, terms, 6);
    const SparseRows b = ragged(terms, 8 * terms + 1, 7);
    compare([&, keep = keep](Device& device) -> Results {
      const auto columns = upload(device, Dense<std::int32_t>(a.rows(), keep, 9));
      const auto values = upload(device, Matrix(a.rows(), keep, 9.F));
      device.multiply_pruned(lend(device, a), lend(device, b), columns, values);
      const OnHost kept(device, columns);
      const OnHost sums(device, values);
      Matrix product(a.rows(), b.columns);
      for (Index i = 0; i < a.rows(); ++i) {
        for (Index j = 0; j < keep; ++j) product(i, kept[i][j]) += sums[i][j];
      }
      return {product};
    });
  }
}

TEST_F(Cuda, NormalisesToTheSameBitsInTheSameOrder) {
  std::vector<std::int32_t> gene_of(120);
  for (int feature = 0; feature < 120; ++feature)
    gene_of[feature] = feature % 7 == 3 ? -1 : feature % 90;
  // With a million genes there are fewer warps than rows.
  for (const auto [rows, genes] : {std::array{0, 90}, {1, 90}, {70, 90}, {70, 1 << 20}}) {
    for (const double log_of_base : {0.0, 0.7}) {
      const SparseRows stored = testing::untidy_rows(rows, 120, 2);
      const Normalisation how{log_of_base, gene_of, genes};
      EXPECT_TRUE(download(*gpu_, gpu_->normalise(stored, how)) == normalise(stored, how)) << rows;
    }
  }
}

TEST_F(Cuda, MomentsAreTheSameIntegers) {
  const auto cpu = open_device(world(), DeviceChoice::kCpu);
  const SparseRows rows = random_sparse(50, 90, 0.5F, 3);
  std::vector<std::int32_t> groups(50);
  for (int i = 0; i < 50; ++i) groups[i] = i % 4 - 1;
  for (const Index orders : {Index{1}, Index{kMoments}}) {
    const auto moments_on = [&](Device& device) {
      Result<Index> moments(device, 3, 90 * orders);
      for (int block = 0; block < 2; ++block)
        device.add_moments(lend(device, rows), groups, moments);
      return std::move(moments).take();
    };
    EXPECT_EQ(moments_on(*gpu_), moments_on(*cpu));
  }
}

TEST_F(Cuda, KeysAndProfilesAgree) {
  const SparseRows cells = ragged(21, 150, 19);
  std::vector<std::int32_t> new_column(150);
  for (int column = 0; column < 150; ++column)
    new_column[column] = column % 3 == 0 ? column / 3 : -1;
  const SparseRows kept = map_columns(cells, new_column, 50);
  std::vector<std::int32_t> groups(21);
  for (int i = 0; i < 21; ++i) groups[i] = i % 2;
  compare(
      [&](Device& device) -> Results {
        const SparseArray rows = lend(device, cells);
        const auto columns = lend(device, new_column);
        const auto counts = zeros<Index>(device, 21, 1);
        const auto indices = zeros<std::int32_t>(device, kept.entries(), 1);
        const auto values = zeros(device, kept.entries(), 1);
        Result<Key> keys(device, 21, 1);
        device.run(21, kernel::CountKept{rows, columns.data, counts.data});
        device.run(21, kernel::Profile{{rows, columns.data, lend(device, kept.offsets).data,
                                        indices.data, values.data},
                                       upload(device, random_matrix(2, 50, 20)),
                                       lend(device, groups).data,
                                       20});
        device.run(21, kernel::CellKey{rows, keys.data});
        Matrix draws(21, 1);
        std::ranges::transform(std::move(keys).take().values, draws.values.begin(), uniform);
        return {as_floats(device, counts), as_floats(device, indices), download(device, values),
                draws};
      },
      1e-5F);
}

TEST_F(Cuda, RanksAgreeThroughTies) {
  std::vector<std::int32_t> precedence(700);
  for (int column = 0; column < 700; ++column) precedence[column] = column * 37 % 700;
  for (const auto [rows, top] : {std::array{0, 5}, {11, 1}, {11, 32}, {11, 33}, {11, 300}}) {
    SCOPED_TRACE(::testing::Message() << rows << " rows, top " << top);
    SparseRows cells = ragged(rows, 700, 8);
    for (float& value : cells.values) value -= 0.5F;
    compare([&, top = top](Device& device) -> Results {
      const auto columns = upload(device, Dense<std::int32_t>(cells.rows(), top, 9));
      const auto weights = upload(device, Matrix(cells.rows(), top, 9.F));
      device.rank_columns(lend(device, cells), lend(device, precedence).data, columns, weights);
      return {as_floats(device, columns), download(device, weights)};
    });
  }
}

TEST_F(Cuda, SearchAgreesWithAndWithoutProbesAndOverSeveralCalls) {
  // Lists of 0 to 11 rows, then two long ones, under ids that leave gaps.
  Search search{.segments = {0, 5, 9, 10}, .lists = {0}, .first_list = 10};
  for (Index list = 0; list < 40; ++list) {
    search.first_ids.push_back(1000 * list);
    search.lists.push_back(search.lists.back() + (list < 38 ? list * 7 % 12 : 129));
  }
  for (const auto [queries, probe_count, k] :
       {std::array{0, 2, 4}, {1, 0, 1}, {21, 0, 16}, {43, 3, 33}, {21, 35, 16}, {9, 35, 300}}) {
    SCOPED_TRACE(::testing::Message() << queries << " queries, " << probe_count << " probes");
    // Some fall outside the lists, on either side.
    Dense<Index> probes(queries, probe_count);
    for (Index i = 0; i < queries; ++i) {
      for (Index j = 0; j < probe_count; ++j) probes(i, j) = 7 + (5 * i + 11 * j) % 47;
    }
    compare([&, k = k](Device& device) -> Results {
      const auto points = upload(device, in_quarters(random_matrix(probes.rows, 12, 9)));
      const auto probed = lend(device, probes);
      const auto ids = upload(device, Dense<Index>(probes.rows, 3 * k, -1));
      const auto similarities = upload(device, Matrix(probes.rows, 3 * k, -FLT_MAX));
      Search call = search;
      call.queries = points.column_range({1, 11});
      call.probes = probed;
      call.ids = ids;
      call.similarities = similarities;
      for (const Key seed : {10, 11}) {
        const auto base = upload(device, in_quarters(random_matrix(call.lists.back(), 10, seed)));
        call.base = base;
        device.search(call);
        for (Index& id : call.first_ids) id += 500;
      }
      return {as_floats(device, ids), download(device, similarities)};
    });
  }
}

// Runs each row kernel on fresh operands, and returns all that it may have written.
std::vector<Matrix> run_row_kernels(Device& device, Index rows, Index columns) {
  std::vector<std::int32_t> host_labels(rows);
  std::vector<std::int32_t> host_reversed(rows);
  std::vector<Key> host_keys(rows);
  std::iota(host_keys.begin(), host_keys.end(), 0);
  std::iota(host_reversed.rbegin(), host_reversed.rend(), 0);
  for (Index i = 0; i < rows; ++i) host_labels[i] = 7 * i % columns;
  const auto labels = lend(device, host_labels);
  const auto reversed = lend(device, host_reversed);
  const auto keys = lend(device, host_keys);
  const auto a = upload(device, random_matrix(rows, columns, 12));
  const auto b = upload(device, random_matrix(rows, columns, 13));
  const auto p = upload(device, random_matrix(rows, columns, 14));
  device.run(rows, kernel::Softmax{p});

  std::vector<Array<float>> outputs;
  const auto out = [&]() -> Out {
    return outputs.emplace_back(upload(device, random_matrix(rows, columns, 15)));
  };
  device.run(rows, kernel::Gather{a, reversed.data, out()});
  device.run(rows, kernel::Add{a, out(), 2, 0});
  device.run(rows, kernel::Add{a, out(), -1, 0.5F});
  device.run(rows, kernel::SubtractOffsets{out(), a, reversed.data});
  device.run(rows, kernel::Activate{out()});
  device.run(rows, kernel::Activate{out(), 0.3F, keys.data, 16});
  device.run(rows, kernel::ActivateBackward{a, out(), 0.3F});
  device.run(rows, kernel::CrossEntropy{p, labels.data, a, 0.5F, out(), out()});
  device.run(rows, kernel::SquaredError{a, b, p, 0.5F, out(), out()});
  device.run(rows, kernel::Disagreement{a, p, true, 0.5F, out(), out(), out()});
  device.run(rows, kernel::Disagreement{a, b, false, 0.5F, out(), out(), out()});
  device.run(rows, kernel::Reconstruction{a, b, p, 0.5F, out(), out()});
  device.run(rows, kernel::Adam{out(), a, out(), p, 0.01F, 0.1F});
  std::vector<Matrix> results{download(device, p)};
  for (const auto& output : outputs) results.push_back(download(device, output));
  return results;
}

TEST_F(Cuda, RowKernels) {
  for (const auto [rows, columns] : {std::array{0, 3}, {1, 1}, {7, 32}, {13, 33}, {2, 300}}) {
    SCOPED_TRACE(::testing::Message() << rows << " by " << columns);
    compare(std::bind(run_row_kernels, std::placeholders::_1, rows, columns), 1e-4F);
  }
}

TEST_F(Cuda, WalksTakeTheSameSteps) {
  std::vector<Key> keys(30);
  std::iota(keys.begin(), keys.end(), 0);
  for (const Index second_steps : {0, 40}) {
    compare([&](Device& device) -> Results {
      const SparseArray graph = upload(device, random_sparse(30, 30, 0.6F, 17));
      const auto first = zeros<std::int32_t>(device, 30, 40);
      const auto second = zeros<std::int32_t>(device, 30, second_steps);
      device.run(30, kernel::Walk{graph, graph, lend(device, keys).data, 18, first, second});
      return {as_floats(device, first), as_floats(device, second)};
    });
  }
}

TEST_F(Cuda, SumsOverRanks) {
  for (const Index rows : {0, 1, 5000}) {
    compare([&](Device& device) -> Results {
      const auto x = upload(device, in_quarters(random_matrix(rows, 3, world().rank())));
      device.sum_over_ranks(x);
      return {download(device, x)};
    });
  }
}

TEST_F(Cuda, ExchangesRowsWhereSomePairsHaveNone) {
  for (const Index scale : {0, 1, 700}) {
    const auto rows_between = [&](Index from, Index to) {
      return scale * ((from + to / 2 + 1) % 3);
    };
    std::vector<Index> sent{0};
    std::vector<Index> received{0};
    for (int peer = 0; peer < world().size(); ++peer) {
      sent.push_back(sent.back() + rows_between(world().rank(), peer));
      received.push_back(received.back() + rows_between(peer, world().rank()));
    }
    compare([&](Device& device) -> Results {
      const auto halo = zeros(device, received.back(), 5);
      device.exchange_rows(upload(device, random_matrix(sent.back(), 5, world().rank())), sent,
                           halo, received);
      return {download(device, halo)};
    });
  }
}

}  // namespace
}  // namespace priorgraph::compute
