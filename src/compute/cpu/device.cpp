#include <cstring>
#include <new>

#include <cblas.h>

#include "cpu/kernels.hpp"
#include "priorgraph/compute/array.hpp"

// Only threaded builds of OpenBLAS have it.
extern "C" [[gnu::weak]] int blas_thread_shutdown_();

namespace priorgraph::compute::cpu {
namespace {

// BLAS is called from our own threads, on blocks that do not depend on their number. Its own would
// spin through the first tenth of a second, which is much of a small run.
[[gnu::constructor]] void stop_blas_threads() {
  openblas_set_num_threads(1);
  if (blas_thread_shutdown_ != nullptr) blas_thread_shutdown_();
}

template <class T>
auto bytes_by_rank(View<T> rows, std::span<const Index> offsets) {
  using Byte = std::conditional_t<std::is_const_v<T>, const std::byte, std::byte>;
  std::vector<std::span<Byte>> parts;
  for (std::size_t rank = 0; rank + 1 < offsets.size(); ++rank) {
    parts.emplace_back(reinterpret_cast<Byte*>(rows[offsets[rank]]),
                       (offsets[rank + 1] - offsets[rank]) * rows.columns * sizeof(T));
  }
  return parts;
}

class CpuDevice final : public Device {
 public:
  using Device::Device;

  std::string name() const override { return "cpu"; }
  bool uses_host_memory() const override { return true; }

  std::shared_ptr<void> allocate(std::size_t bytes) override {
    // Aligned so that a row of 16 floats is one cache line.
    constexpr std::align_val_t kLine{64};
    return {std::memset(operator new(bytes, kLine), 0, bytes),
            [](void* memory) { operator delete(memory, kLine); }};
  }
  void copy(void* to, const void* from, std::size_t bytes) override {
    if (bytes > 0) std::memcpy(to, from, bytes);
  }

  SparseArray normalise(SparseRows stored, const Normalisation& how) override {
    return upload(*this, compute::normalise(std::move(stored), how));
  }
  void add_moments(const SparseView& rows, std::span<const std::int32_t> groups,
                   View<Index> moments) override {
    cpu::add_moments(rows, groups, moments);
  }
  void multiply(In a, In b, Out c, Product how) override { cpu::multiply(a, b, c, how); }
  void multiply(const SparseView& a, In b, Out c) override { cpu::multiply(a, b, c); }
  void multiply_pruned(const SparseView& a, const SparseView& b, View<std::int32_t> columns,
                       Out values) override {
    cpu::multiply_pruned(a, b, columns, values);
  }
  void search(const Search& search) override { cpu::search(search); }
  void rank_columns(const SparseView& rows, const std::int32_t* precedence,
                    View<std::int32_t> columns, Out weights) override {
    cpu::rank_columns(rows, precedence, columns, weights);
  }
  void run(Index rows, const kernel::Any& kernel) override { cpu::run(rows, kernel); }

  void sum_over_ranks(Out values) override {
    comm().sum_each(std::span(values.data, values.rows * values.columns));
  }
  void exchange_rows(In send, std::span<const Index> send_offsets, Out receive,
                     std::span<const Index> receive_offsets) override {
    comm().exchange_bytes(bytes_by_rank(send, send_offsets),
                          bytes_by_rank(receive, receive_offsets));
  }
};

}  // namespace

std::unique_ptr<Device> open(const parallel::Comm& comm) {
  return std::make_unique<CpuDevice>(comm);
}

}  // namespace priorgraph::compute::cpu
