#pragma once

#include <span>
#include <vector>

#include "priorgraph/compute/random.hpp"
#include "priorgraph/markers/type_gene_graph.hpp"

namespace priorgraph::markers {

/// The defaults are those of gCAnno's authors.
struct WalkOptions {
  int walks_per_node = 80;
  /// In nodes, counting the first.
  int length = 10;
  /// A step back has its edge's weight divided by p, and a step onward by q.
  float p = 0.25F;
  float q = 4;
  /// How many steps apart a node and its context may be.
  int window = 5;
};

/// The second-order walks of node2vec (Grover and Leskovec 2016), at a constant cost per step.
class Walker {
 public:
  Walker(const TypeGeneGraph& graph, const WalkOptions& options);

  /// All walks from one node, one in each column. None for a node without edges.
  compute::Dense<std::int32_t> walks_from(std::int32_t start, compute::Key seed) const;

 private:
  struct Step {
    std::int32_t node;
    float weight;
  };
  /// One of a node's equally likely slots in Walker's alias method, of which it has one for each
  /// edge. It takes the first step with the chance `cut`, and otherwise the second.
  struct Slot {
    float cut;
    Step steps[2];
  };

  void fill_slots(std::int32_t node);
  Step first_order_step(std::int32_t from, compute::Key key) const;
  /// `back` leads to the node before `from`.
  Step second_order_step(std::int32_t from, Step back, compute::Key key) const;

  WalkOptions options_;
  std::vector<Index> first_slots_;
  std::vector<Slot> slots_;
  std::vector<float> total_weights_;
};

/// Nodes by types: how often each type was near the node on a walk. As in word2vec, a meeting at
/// d steps counts 1 - (d - 1) / window. A type also meets itself at d = 0, which gives it the
/// contexts of a gene that only it expresses. The ranks share the walks. Collective.
compute::Matrix count_contexts(const parallel::Comm& comm, const TypeGeneGraph& graph,
                               const WalkOptions& options, compute::Key seed);

}  // namespace priorgraph::markers
