#pragma once

#include <variant>

#include "priorgraph/compute/dense_kernels.hpp"
#include "priorgraph/compute/sparse_kernels.hpp"

/// Kernels that treat each row on its own, written once for both back ends.
///
/// A team works on a row: one thread on the CPU, a warp on the GPU. A member takes the columns
/// first(), first() + step(), ... The whole team must call these together:
///
/// - sum() and max() combine a value over the team.
/// - slot(wanted, next) deals the places from `next` on to the members that want one, in order.
/// - meet() makes the members' writes visible to each other.
namespace priorgraph::compute::kernel {

struct Any : std::variant<Gather, Add, SubtractOffsets, Activate, ActivateBackward, Softmax,
                          CrossEntropy, SquaredError, Disagreement, Reconstruction, Adam, CountKept,
                          CopyKept, Profile, CellKey, Walk> {
  template <class Kernel>
  Any(const Kernel& kernel) : variant(kernel) {}
  const variant& which() const { return *this; }
};

}  // namespace priorgraph::compute::kernel
