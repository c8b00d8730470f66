#include <algorithm>

#include "priorgraph/compute/rows.hpp"
#include "priorgraph/learn/naive_bayes.hpp"
#include "priorgraph/learn/svm.hpp"
#include "priorgraph/parallel/error.hpp"
#include "priorgraph/parallel/threads.hpp"
#include "support/numbers.hpp"
#include "support/support.hpp"

// tests/cli/test_markers.py compares both classifiers with scikit-learn.
namespace priorgraph::learn {
namespace {

using compute::Matrix;
using testing::world;

constexpr Index kFeatures = 30;

// Simulated: overlapping classes of unequal size. A cell depends only on its number.
Examples simulate(Range cells, Index classes) {
  Examples examples{.features = {.columns = kFeatures}, .classes = classes};
  for (Index cell = cells.begin; cell < cells.end; ++cell) {
    const std::int32_t label = cell % (classes + 2) % classes;
    for (int feature = 0; feature < kFeatures; ++feature) {
      const compute::Key key = compute::mix(cell, feature, 1);
      if (compute::uniform(key) < (feature % classes == label ? 0.6F : 0.2F)) {
        examples.features.push(feature, 0.1F + 0.4F * compute::uniform(compute::mix(key)));
      }
    }
    examples.features.end_row();
    examples.labels.push_back(label);
    examples.keys.push_back(compute::mix(cell));
  }
  return examples;
}

std::unique_ptr<compute::Device> cpu(const parallel::Comm& comm = world()) {
  return compute::open_device(comm, compute::DeviceChoice::kCpu);
}

TEST(Svm, ZeroesTheGradientOfItsLoss) {
  constexpr Index kCells = 200;
  for (const auto& [classes, cost] : {std::pair{2, 0.2F}, {7, 0.2F}, {19, 3.F}}) {
    const LinearClassifier svm = fit_svm(*cpu(), simulate(world().share(kCells), classes),
                                         {.cost = cost, .tolerance = 1e-5F, .most_passes = 2000});
    const Examples all = simulate({0, kCells}, classes);
    const Matrix x = compute::to_dense(all.features);
    const Matrix products = testing::naive_product(x, svm.weights);
    for (int label = 0; label < classes; ++label) {
      const double own_weight = 1.0 * kCells / (classes * std::ranges::count(all.labels, label));
      for (Index j = 0; j <= kFeatures; ++j) {
        double gradient = j < kFeatures ? svm.weights(j, label) : svm.bias[label];
        for (Index i = 0; i < kCells; ++i) {
          const double sign = all.labels[i] == label ? 1 : -1;
          const double hinge = std::max(0.0, 1 - sign * (products(i, label) + svm.bias[label]));
          gradient -=
              2 * cost * (sign > 0 ? own_weight : 1) * hinge * sign * (j < kFeatures ? x(i, j) : 1);
        }
        EXPECT_NEAR(gradient, 0, 5e-3) << classes << " classes, feature " << j;
      }
    }
  }
}

TEST(Bayes, GivesThePosteriorOfTheBinaryTable) {
  Matrix table(2, 3);
  table.values = {1, 1, 0, 0, 0, 1};
  compute::SparseRows cell{.columns = 3};
  cell.push(0, 0.7F);
  cell.push(2, 0.1F);
  cell.end_row();
  // On, off and off have the likelihoods 2/3 * 1/3 * 2/3 and 1/3 * 2/3 * 1/3.
  const Matrix posterior =
      class_probabilities(*cpu(), bayes_from_table(table, {0, 0, 0.2F}, 1), cell);
  EXPECT_NEAR(posterior(0, 0), 2.0 / 3, 1e-6);
  EXPECT_NEAR(posterior(0, 1), 1.0 / 3, 1e-6);
}

TEST(Sharpness, MatchesTheShareOfRightCallsAndStaysFinite) {
  Matrix scores(8, 2);
  for (Index i = 0; i < scores.rows; ++i) scores(i, 0) = 2;
  // Each label is doubted by a tenth.
  EXPECT_NEAR(fit_sharpness(scores, std::vector{0, 0, 0, 0, 0, 0, 1, 1}), std::log(7.0 / 3) / 2,
              0.003);
  EXPECT_NEAR(fit_sharpness(scores, std::vector(8, 0)), std::log(9) / 2, 0.003);
}

using Fit = std::function<LinearClassifier(compute::Device&, const Examples&)>;
const Fit kFits[] = {[](auto& device, auto& examples) { return fit_svm(device, examples, {}); },
                     [](auto& device, auto& examples) { return fit_bayes(device, examples, {}); }};

TEST(LinearClassifiers, AreAsSureAsTheyAreRightOnNewCells) {
  const Examples unseen = simulate({1000, 3000}, 5);
  for (const Fit& fit : kFits) {
    const Matrix probabilities =
        class_probabilities(*cpu(), fit(*cpu(), simulate(world().share(1000), 5)), unseen.features);
    double right = 0;
    double confidence = 0;
    for (Index i = 0; i < probabilities.rows; ++i) {
      const float top = std::ranges::max(probabilities.row(i));
      right += probabilities(i, unseen.labels[i]) == top ? 1.0 / probabilities.rows : 0;
      confidence += top / probabilities.rows;
    }
    EXPECT_GT(right, 0.7);
    EXPECT_NEAR(confidence, right, 0.05);
  }
}

TEST(LinearClassifiers, HaveTheSameBitsAtAnyRanksAndThreads) {
  const int threads = parallel::thread_count();
  // With two cells, a class has none, and so does a rank.
  for (const Index cells : {2, 300}) {
    for (const Fit& fit : kFits) {
      parallel::set_thread_count(1);
      const LinearClassifier alone = fit(*cpu(parallel::Comm::self()), simulate({0, cells}, 9));
      parallel::set_thread_count(3);
      const Range backwards =
          even_share(cells, world().size() - 1 - world().rank(), world().size());
      EXPECT_EQ(fit(*cpu(), simulate(backwards, 9)), alone);
    }
  }
  parallel::set_thread_count(threads);
}

TEST(LinearClassifiers, SurviveAModelFileAndAreCheckedAgainstIt) {
  for (const Fit& fit : kFits) {
    const LinearClassifier classifier = fit(*cpu(), simulate(world().share(50), 3));
    io::Parts parts;
    put_classifier(parts, "fit", classifier);
    EXPECT_EQ(get_classifier(parts, "fit", kFeatures, 3), classifier);
    EXPECT_THROW(get_classifier(parts, "fit", kFeatures + 1, 3), InputError);
    EXPECT_THROW(get_classifier(parts, "fit", kFeatures, 2), InputError);
  }
}

}  // namespace
}  // namespace priorgraph::learn
