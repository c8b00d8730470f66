#include <algorithm>
#include <numeric>
#include <set>

#include "priorgraph/compute/linear_algebra.hpp"
#include "priorgraph/compute/rows.hpp"
#include "priorgraph/features/projector.hpp"
#include "priorgraph/parallel/error.hpp"
#include "priorgraph/priors/channels.hpp"
#include "priorgraph/priors/ligand_receptor.hpp"
#include "support/numbers.hpp"
#include "support/support.hpp"

namespace priorgraph::priors {
namespace {

using compute::Matrix;
using testing::naive_product;
using testing::near;
using testing::world;
using Names = std::set<std::string>;

Names members_of(const GeneSets& sets, Index set) {
  Names names;
  for (const auto gene : sets.members.row_indices(set)) names.insert(sets.genes[gene]);
  return names;
}

std::vector<std::string> numbered_genes(Index count) {
  std::vector<std::string> genes;
  while (std::ssize(genes) < count) genes.push_back("G" + std::to_string(genes.size()));
  return genes;
}

// Set s holds the multiples of s + 1.
GeneSets multiples(const std::vector<std::string>& genes, int count) {
  std::vector<std::pair<std::string, std::vector<std::string>>> sets;
  for (int s = 0; s < count; ++s) {
    sets.emplace_back(std::to_string(100 + s), std::vector<std::string>{"ABSENT"});
    for (std::size_t gene = 0; gene < genes.size(); gene += s + 1)
      sets[s].second.push_back(genes[gene]);
  }
  return make_gene_sets(sets);
}

class Priors : public ::testing::Test {
 protected:
  std::unique_ptr<compute::Device> device_ = open_device(world(), compute::DeviceChoice::kAuto);
  testing::ScratchFolder scratch_;
};

TEST_F(Priors, GmtIgnoresCaseRepeatsTitlesAndOrder) {
  const GeneSets sets = read_gmt(
      world(),
      scratch_.write("sets.gmt", "My sets\r\n\r\nb\t\tIns\tGCG\tins\t\r\na\turl\tSst\r\n"));
  EXPECT_EQ(sets.names, (std::vector<std::string>{"a", "b"}));
  EXPECT_EQ(sets.members.entries(), 3);
  EXPECT_EQ(members_of(sets, 1), (Names{"GCG", "INS"}));
  EXPECT_THROW(read_gmt(world(), scratch_.write("list.gmt", "INS\nGCG\n")), InputError);
}

TEST_F(Priors, PairsAreFoundByTitleOrAsTwoBareColumns) {
  const std::vector<LigandReceptorPair> expected{{"A", "R_S"}, {"B", "T"}};
  for (const char* text : {"id;Receptor;LIGAND\n1;t;b\n2;R_S;A\n3;T;B\n", "b\tt\na\tr_s\n"}) {
    EXPECT_EQ(read_ligand_receptor(world(), scratch_.write("pairs.csv", text)), expected);
  }
  EXPECT_THROW(read_ligand_receptor(world(), scratch_.write("odd.csv", "x,y,z\na,b,c\n")),
               InputError);
}

TEST_F(Priors, WalksAlternateAndStayInTheirComponent) {
  const std::vector<LigandReceptorPair> pairs{{"A", "R_S"}, {"B", "R_S"}, {"B", "T"}, {"T", "U"}};
  const GeneSets sets = walk_sets(pairs, 1);
  EXPECT_EQ(members_of(sets, 0), (Names{"A", "B", "R", "S", "T"}));
  EXPECT_EQ(members_of(sets, 2), (Names{"T", "U"}));
  int to_t = 0;
  for (int seed = 0; seed < 1000; ++seed)
    to_t += members_of(walk_sets(pairs, seed, 2), 1).count("T");
  EXPECT_NEAR(to_t, 500, 50);
}

TEST_F(Priors, ShuffledSetsKeepTheirSizes) {
  const GeneSets sets = multiples(numbered_genes(50), 6);
  const GeneSets random = shuffled(sets, 3);
  for (Index set = 0; set < 6; ++set)
    EXPECT_EQ(members_of(random, set).size(), members_of(sets, set).size());
  EXPECT_NE(members_of(random, 3), members_of(sets, 3));
}

TEST_F(Priors, ScoresAreAreasUnderTheRecoveryCurve) {
  const std::vector<std::string> genes = numbered_genes(700);
  const SetScorer scorer = make_scorer(multiples(genes, 200), {{"symbol", genes}});
  ASSERT_EQ(scorer.members.rows(), 174);
  for (const float density : {0.F, 0.2F, 0.8F}) {
    const compute::SparseRows cells = testing::random_sparse(4, 700, density, 4);
    const Matrix dense = to_dense(cells);
    Matrix expected(4, 174);
    for (Index cell = 0; cell < 4; ++cell) {
      std::vector<Index> order(700);
      std::iota(order.begin(), order.end(), 0);
      std::ranges::sort(order, std::greater(), [&](Index gene) { return dense(cell, gene); });
      for (Index set = 0; set < 174; ++set) {
        float recovered = 0;
        float best_area = 0;
        for (Index rank = 1; rank < kTopRanks; ++rank) {
          recovered += order[rank - 1] % (set + 1) == 0 && dense(cell, order[rank - 1]) > 0 ? 1 : 0;
          expected(cell, set) += recovered;
          best_area += std::min(rank, 699 / (set + 1) + 1);
        }
        expected(cell, set) /= best_area;
      }
    }
    EXPECT_TRUE(
        near(set_scores(rank_weights(*device_, cells, tie_order(genes)), scorer), expected));
  }
}

TEST_F(Priors, AChannelHoldsThePrincipalComponentsOfItsScores) {
  const std::vector<std::string> genes = numbered_genes(400);
  const SetScorer scorer = make_scorer(multiples(genes, 14), {{"symbol", genes}});
  const compute::SparseRows weights =
      rank_weights(*device_, testing::random_sparse(60, 400, 0.5F, 5), tie_order(genes));
  Matrix scores = set_scores(weights, scorer);
  compute::subtract_from_rows(scores, compute::column_means(parallel::Comm::self(), scores));
  const auto axes =
      compute::symmetric_eigen(compute::cross_product(parallel::Comm::self(), scores, scores));
  Matrix expected = naive_product(scores, compute::convert<float>(axes.vectors));

  const auto channel =
      fit_channel(*device_, testing::rows_of(weights, world().share(60)), scorer, 14);
  Matrix actual = features::project(*device_, weights, channel);
  for (Matrix* matrix : {&expected, &actual}) {
    for (float& value : matrix->values) value = std::abs(value);
  }
  EXPECT_TRUE(near(actual, expected));
}

TEST_F(Priors, TooFewUsableSetsGiveWayToLearnedOnes) {
  const std::vector<std::string> genes = numbered_genes(4);
  Matrix loadings(4, 2);
  loadings.values = {1, 0, 0, 1, 5, 1, -1, 3};
  const auto learn = [&] { return coexpression_sets(*device_, genes, loadings, {0, 1}, 2); };
  parallel::Log log;
  const SetScorer scorer =
      choose_sets("pathway", multiples(genes, 12), {{"symbol", genes}}, learn, log);
  EXPECT_EQ(scorer.members.indices, (std::vector{0, 2, 1, 3}));
  EXPECT_EQ(log.warnings().size(), 1U);
}

}  // namespace
}  // namespace priorgraph::priors
