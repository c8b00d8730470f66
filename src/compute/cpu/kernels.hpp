#pragma once

#include "priorgraph/compute/device.hpp"

/// The CPU's side of Device. Each runs on all threads, with the widest vectors that the processor
/// has, and gives results that do not depend on the number of threads.
namespace priorgraph::compute::cpu {

std::unique_ptr<Device> open(const parallel::Comm& comm);

void add_moments(const SparseView& rows, std::span<const std::int32_t> groups, View<Index> moments);
void multiply(In a, In b, Out c, Product how);
/// On the calling thread, for few columns or few terms. BLAS would spend most of its time packing.
void multiply_narrow(In a, In b, Out c, Product how);
void multiply(const SparseView& a, In b, Out c);
/// For an aligned_copy `b`.
void multiply(const SparseView& a, In b, View<double> c);
void multiply_pruned(const SparseView& a, const SparseView& b, View<std::int32_t> columns,
                     Out values);
void search(const Search& search);
void rank_columns(const SparseView& rows, const std::int32_t* precedence,
                  View<std::int32_t> columns, Out weights);
void run(Index rows, const kernel::Any& kernel);

}  // namespace priorgraph::compute::cpu
