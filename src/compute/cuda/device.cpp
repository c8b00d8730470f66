#include <algorithm>
#include <array>
#include <numeric>

#include "dense_product.hpp"
#include "group.hpp"
#include "kernels.hpp"
#include "plugin.hpp"
#include "priorgraph/compute/array.hpp"
#include "priorgraph/compute/row_kernels.hpp"
#include "stream.hpp"

namespace priorgraph::compute::cuda {
namespace {

// Enough warps to fill the largest GPUs, unless their hash tables would take over 512 MiB.
constexpr Index kMostTables = 8192;
constexpr Index kMostSlots = Index{1} << 26;

// 128 MiB, for 1,600 warps at 20,000 genes.
constexpr Index kMostNotes = Index{1} << 25;

int gpu_of(int local_rank) {
  int count = 0;
  check(cudaGetDeviceCount(&count));
  if (count == 0) check(cudaErrorNoDevice);
  return local_rank % count;
}

std::string model_of(int gpu) {
  cudaDeviceProp properties{};
  check(cudaGetDeviceProperties(&properties, gpu));
  return properties.name;
}

class CudaDevice final : public Gpu {
 public:
  CudaDevice(const parallel::Comm& comm, int gpu)
      : Gpu(comm), model_(model_of(gpu)), stream_(std::make_shared<Stream>(gpu)), dense_(*stream_) {
    // Fails now, while the CPU can still take over, if the build has no code for this GPU.
    const auto x = zeros(*this, 1, 1);
    cuda::run(stream_->get(), 1, kernel::Softmax{x});
    wait();
  }

  std::string name() const override { return "cuda (" + model_ + ")"; }
  bool uses_host_memory() const override { return false; }
  std::optional<std::size_t> free_memory() override {
    wait();
    return stream_->free_bytes();
  }

  std::shared_ptr<void> allocate(std::size_t bytes) override {
    if (bytes == 0) return nullptr;
    // An array may outlive the device, so it holds on to the stream.
    std::shared_ptr<void> memory(stream_->allocate(bytes),
                                 [stream = stream_](void* unused) { stream->release(unused); });
    check(cudaMemsetAsync(memory.get(), 0, bytes, stream_->get()));
    return memory;
  }

  void copy(void* to, const void* from, std::size_t bytes) override {
    if (bytes == 0) return;
    // A copy of host memory may block until the stream is idle, and sees no network fault.
    if (group_) wait();
    check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, stream_->get()));
    wait();
  }

  SparseArray normalise(SparseRows stored, const Normalisation& how) override {
    const Index rows = stored.rows();
    const auto offsets = upload(*this, std::move(stored.offsets));
    const auto indices = upload(*this, std::move(stored.indices));
    const auto values = upload(*this, std::move(stored.values));
    const StoredRows loose{rows, offsets.data, indices.data, values.data};
    const Index warps = std::min(rows, kMostNotes / (how.genes + 1) + 1);
    const auto lengths = zeros<Index>(*this, rows + 1, 1);
    cuda::normalise(stream_->get(), loose,
                    lend(*this, how.gene_of_feature.data(), how.gene_of_feature.size(), 1).data,
                    static_cast<float>(how.log_of_base),
                    zeros<std::int32_t>(*this, warps, how.genes), lengths.data + 1);

    std::vector<Index> starts = download(*this, lengths).values;
    std::partial_sum(starts.begin(), starts.end(), starts.begin());
    const auto new_offsets = upload(*this, starts);
    const auto genes = zeros<std::int32_t>(*this, starts.back(), 1);
    const auto logs = zeros(*this, starts.back(), 1);
    pack(stream_->get(), loose, {rows, new_offsets.data, genes.data, logs.data});
    return {{rows, how.genes, starts.back(), new_offsets.data, genes.data, logs.data},
            {new_offsets.owner, genes.owner, logs.owner}};
  }

  void add_moments(const SparseView& rows, std::span<const std::int32_t> groups,
                   View<Index> moments) override {
    cuda::add_moments(stream_->get(), rows, lend(*this, groups.data(), rows.rows, 1).data, moments);
  }

  void multiply(In a, In b, Out c, Product how) override { dense_.multiply(a, b, c, how); }
  void multiply(const SparseView& a, In b, Out c) override {
    cuda::multiply(stream_->get(), a, b, c);
  }

  void multiply_pruned(const SparseView& a, const SparseView& b, View<std::int32_t> columns,
                       Out values) override {
    if (a.rows == 0 || values.columns == 0) return;
    const auto most = zeros<long long>(*this, 1, 1);
    count_slots(stream_->get(), a, b, most.data);
    const Index slots = download(*this, most)(0, 0);
    const Index tables = std::clamp<Index>(kMostSlots / slots, 1, std::min(a.rows, kMostTables));
    cuda::multiply_pruned(stream_->get(), a, b,
                          {zeros<std::int32_t>(*this, tables, slots), zeros(*this, tables, slots)},
                          columns, values);
  }

  void search(const Search& search) override {
    if (search.ids.columns == 0) return;
    cuda::search(stream_->get(), {.query_panels = packed(search.queries, kQueryPanel),
                                  .base_panels = packed(search.base, kBasePanel),
                                  .views = static_cast<int>(search.segments.size()) - 1,
                                  .segments = lend(*this, search.segments).data,
                                  .list_count = std::ssize(search.first_ids),
                                  .lists = lend(*this, search.lists).data,
                                  .first_ids = lend(*this, search.first_ids).data,
                                  .probes = search.probes,
                                  .first_list = search.first_list,
                                  .queries = search.queries.rows,
                                  .ids = search.ids,
                                  .similarities = search.similarities});
  }

  void rank_columns(const SparseView& rows, const std::int32_t* precedence,
                    View<std::int32_t> columns, Out weights) override {
    if (weights.columns == 0) return;
    const auto column_with = zeros<std::int32_t>(*this, rows.columns, 1);
    cuda::rank_columns(stream_->get(), rows, precedence, column_with.data, columns, weights);
  }

  void run(Index rows, const kernel::Any& kernel) override {
    cuda::run(stream_->get(), rows, kernel);
  }

  std::string new_invitation() override { return Group::new_invitation(); }
  void join(const std::string& invitation) override {
    group_ = std::make_unique<Group>(invitation, comm().rank(), comm().size(), stream_->get());
  }

  void sum_over_ranks(Out values) override {
    if (group_) group_->sum(values);
  }

  void exchange_rows(In send, std::span<const Index> send_offsets, Out receive,
                     std::span<const Index> receive_offsets) override {
    const int self = comm().rank();
    const Range kept{receive_offsets[self], receive_offsets[self + 1]};
    run(kept.size(), kernel::Add{send.row_range({send_offsets[self], send_offsets[self + 1]}),
                                 receive.row_range(kept), 1, 0});
    if (group_) group_->exchange_rows(send, send_offsets, receive, receive_offsets);
  }

 private:
  void wait() {
    cudaStream_t queue = stream_->get();
    if (group_) return group_->wait();
    check(cudaStreamSynchronize(queue));
  }

  Array<float> packed(In points, Index height) {
    auto panels = zeros(*this, (points.rows + height - 1) / height, height * points.columns);
    pack(stream_->get(), points, panels);
    return panels;
  }

  std::string model_;
  std::shared_ptr<Stream> stream_;
  DenseProducts dense_;
  /// Last, so that it ends first: freeing the rest waits for transfers that only it can abort.
  std::unique_ptr<Group> group_;
};

// By bus address, as NCCL does, which counts the slices of a partitioned GPU as one.
std::string identify(int local_rank) {
  std::array<char, 32> address{};
  check(cudaDeviceGetPCIBusId(address.data(), address.size(), gpu_of(local_rank)));
  return address.data();
}

std::unique_ptr<Gpu> open(const parallel::Comm& comm, int local_rank) {
  return std::make_unique<CudaDevice>(comm, gpu_of(local_rank));
}

}  // namespace
}  // namespace priorgraph::compute::cuda

const priorgraph::compute::cuda::Plugin priorgraph_cuda{priorgraph::compute::cuda::identify,
                                                        priorgraph::compute::cuda::open};
