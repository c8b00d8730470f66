#include "priorgraph/simulate/atlas.hpp"

#include <numeric>
#include <tuple>

#include <fmt/core.h>

#include "draws.hpp"
#include "priorgraph/compute/linear_algebra.hpp"

namespace priorgraph::simulate {
namespace {

using compute::Key;
using Profile = std::vector<float>;

// Close to the spread of the genes' mean expression in droplet data.
constexpr float kBaselineSpread = 2;
constexpr Index kLineages = 6;
// Two types that stand alone, then two siblings.
constexpr Index kFamilySize = 4;
constexpr Index kProgrammes = 40;
constexpr Index kProgrammesOfAllTypes = 2;
constexpr Index kProgrammesPerType = 6;

// How far a branch of the tree moves from its parent.
struct Step {
  const char* name;
  // The share of the genes that become its markers, and the share of the transcripts that they
  // gain.
  double marker_genes;
  float marker_transcripts;
  // The spread of the change in all genes' log expression.
  float drift;
};
constexpr Step kLineage{"lineage", 0.01, 0.15F, 0.4F};
constexpr Step kFamily{"family", 0.004, 0.06F, 0.2F};
constexpr Step kType{"type", 0.002, 0.03F, 0.1F};
constexpr Step kSibling{"sibling", 0.001, 0.015F, 0.05F};

Profile as_shares(Profile profile) {
  const double total = std::accumulate(profile.begin(), profile.end(), 0.0);
  for (float& value : profile) value = static_cast<float>(value / total);
  return profile;
}

Profile branch(Profile profile, const Step& step, Index number, Key seed) {
  Draws draws(step.name, seed, number);
  for (float& share : profile) share *= draws.factor(step.drift);
  Profile gains(std::max<Index>(3, std::lround(step.marker_genes * std::ssize(profile))));
  for (float& gain : gains) gain = draws.factor(0.8F);
  for (const float gain : as_shares(gains)) {
    profile[draws.below(std::ssize(profile))] += step.marker_transcripts * gain;
  }
  return as_shares(std::move(profile));
}

// Adds types in families, which descend in turn from the roots.
void add_families(Atlas& atlas, const std::vector<CellType>& roots, Index types, Key seed) {
  for (Index i = 0; std::ssize(atlas.types) < types; ++i) {
    const Index family = i / kFamilySize;
    const Index place = i % kFamilySize;
    const CellType& root = roots[family % std::ssize(roots)];
    const Index number = family * (kFamilySize - 1) + std::min<Index>(place, 2) + 1;
    const bool rare = i % (2 * kFamilySize) == kFamilySize + 1;
    CellType type{
        .name = fmt::format("{}_{:03}", root.name, number),
        .abundance = root.abundance * (rare ? 0.07 : Draws("abundance", seed, number).factor(0.6F)),
        .profile = branch(branch(root.profile, kFamily, family, seed), kType, number, seed)};
    if (place >= 2) {
      type.name += place == 2 ? 'a' : 'b';
      type.profile = branch(std::move(type.profile), kSibling, i, seed);
    }
    if (place == 3) {
      type.sibling = std::ssize(atlas.types) - 1;
      atlas.types.back().sibling = std::ssize(atlas.types);
    }
    atlas.types.push_back(std::move(type));
  }
}

void add_programmes(Atlas& atlas, Key seed) {
  // Well expressed genes are favoured, or a programme would hardly show in the counts.
  std::vector<double> limits;
  double total = 0;
  for (const float share : atlas.ambient) limits.push_back(total += std::sqrt(share));
  atlas.programmes.columns = atlas.genes();
  for (Index programme = 0; programme < kProgrammes; ++programme) {
    Draws draws("programme", seed, programme);
    for (Index member = 0; member < std::max<Index>(3, atlas.genes() / 200); ++member) {
      const auto gene = static_cast<std::int32_t>(draws.pick(limits));
      atlas.programmes.push(gene, 0.3F + 0.25F * draws.normal());
    }
    atlas.programmes.end_row();
  }
  for (Index i = 0; i < std::ssize(atlas.types); ++i) {
    // Siblings share theirs, so that only their place on the continuum tells them apart.
    Draws draws("programmes", seed, std::min(i, atlas.types[i].sibling.value_or(i)));
    for (Index n = 0; n < kProgrammesPerType; ++n) {
      atlas.types[i].programmes.push_back(n < kProgrammesOfAllTypes ? n : draws.below(kProgrammes));
    }
  }
}

// Pairs the closest types for as long as that brings the paired share of the cells nearer to half.
void pair_closest(std::vector<CellType>& types, double cells) {
  const Index count = std::ssize(types);
  compute::Matrix roots(std::ssize(types[0].profile), count);
  for (Index i = 0; i < count; ++i) {
    for (Index gene = 0; gene < roots.rows; ++gene)
      roots(gene, i) = std::sqrt(types[i].profile[gene]);
  }
  const compute::Precise overlap = compute::cross_product(parallel::Comm::self(), roots, roots);
  std::vector<std::tuple<float, Index, Index>> pairs;
  for (Index i = 0; i < count; ++i) {
    for (Index j = 0; j < i; ++j) pairs.emplace_back(-overlap(i, j), i, j);
  }
  std::ranges::sort(pairs);
  double paired = 0;
  for (const auto& [distance, i, j] : pairs) {
    const double more = types[i].abundance + types[j].abundance;
    if (types[i].sibling || types[j].sibling || paired + more / 2 >= cells / 2) continue;
    types[i].sibling = j;
    types[j].sibling = i;
    paired += more;
  }
}

}  // namespace

Atlas invent_atlas(Index genes, Index types, Key seed) {
  Draws draws("baseline", seed);
  Profile baseline(genes);
  for (float& share : baseline) share = draws.factor(kBaselineSpread);
  Atlas atlas{.ambient = as_shares(std::move(baseline))};
  std::vector<CellType> lineages(kLineages, {.name = "type"});
  for (Index i = 0; i < kLineages; ++i)
    lineages[i].profile = branch(atlas.ambient, kLineage, i, seed);
  add_families(atlas, lineages, types, seed);
  add_programmes(atlas, seed);
  return atlas;
}

Atlas extend_atlas(std::vector<CellType> real, Index types, Key seed) {
  Profile pooled(real[0].profile.size());
  double cells = 0;
  for (const CellType& type : real) {
    for (std::size_t gene = 0; gene < pooled.size(); ++gene) {
      pooled[gene] += static_cast<float>(type.abundance) * type.profile[gene];
    }
    cells += type.abundance;
  }
  pair_closest(real, cells);
  Atlas atlas{.types = real, .ambient = as_shares(std::move(pooled))};
  add_families(atlas, real, types, seed);
  add_programmes(atlas, seed);
  return atlas;
}

}  // namespace priorgraph::simulate
