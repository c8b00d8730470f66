#include "entry_store.hpp"

#include <algorithm>
#include <bit>
#include <stdexcept>

#include "priorgraph/parallel/threads.hpp"

namespace priorgraph::io {
namespace {

// An entry starts with a word of 16 bits of feature, 8 of cell and 8 of code. The code is the value
// itself where that is a small count, as most are. These two codes say that more words follow.
constexpr std::uint32_t kValueFollows = 0;
constexpr std::uint32_t kFeatureAndValueFollow = 255;

}  // namespace

[[gnu::always_inline]] inline void EntryStore::Bucket::push(Entry entry) {
  const auto cell = static_cast<std::uint32_t>(entry.cell) % kBucketCells;
  const auto feature = static_cast<std::uint32_t>(entry.feature);
  const auto count =
      static_cast<std::uint32_t>(entry.value > 0 && entry.value < 255 ? entry.value : 0);
  std::uint32_t code = static_cast<float>(count) == entry.value ? count : kValueFollows;
  if (feature > 0xffff) code = kFeatureAndValueFollow;
  ++counts[cell];
  words.push_back(feature << 16 | cell << 8 | code);
  if (code == kFeatureAndValueFollow) words.push_back(feature);
  if (code == kFeatureAndValueFollow || code == kValueFollows)
    words.push_back(std::bit_cast<std::uint32_t>(entry.value));
}

void EntryStore::add(std::span<const Entry> entries) {
  for (const Entry& entry : entries) {
    const std::size_t bucket = static_cast<std::uint32_t>(entry.cell) / kBucketCells;
    if (bucket >= buckets_.size()) buckets_.resize(bucket + 1);
    buckets_[bucket].push(entry);
  }
  keep_budget(entries.size());
}

void EntryStore::add_features(const compute::SparseRows& features, Index first_feature,
                              Range cells) {
  const Range used{cells.begin / kBucketCells, (cells.end + kBucketCells - 1) / kBucketCells};
  buckets_.resize(std::max<Index>(buckets_.size(), used.end));
  // Each thread looks at all entries, and takes those of its own buckets.
  const Index tasks = parallel::thread_count();
  parallel::for_each(tasks, [&](Index task) {
    const Range share = even_share(used.size(), task, tasks);
    const Range own = overlap(cells, {(used.begin + share.begin) * kBucketCells,
                                      (used.begin + share.end) * kBucketCells});
    for (Index row = 0; row < features.rows(); ++row) {
      const auto feature = static_cast<std::int32_t>(first_feature + row);
      const std::span<const std::int32_t> indices = features.row_indices(row);
      const std::span<const float> values = features.row_values(row);
      for (std::size_t i = 0; i < indices.size(); ++i) {
        if (own.contains(indices[i]))
          buckets_[indices[i] / kBucketCells].push({indices[i], feature, values[i]});
      }
    }
  });
  keep_budget(features.entries());
}

void EntryStore::keep_budget(Index added_entries) {
  unchecked_entries_ += added_entries;
  if (unchecked_entries_ < budget_bytes_ / 256) return;
  unchecked_entries_ = 0;
  Index held = 0;
  for (const Bucket& bucket : buckets_) held += bucket.words.size() * sizeof(std::uint32_t);
  if (held <= budget_bytes_) return;
  if (!file_) file_.emplace(File::temporary());
  for (Bucket& bucket : buckets_) {
    const Index bytes = bucket.words.size() * sizeof(std::uint32_t);
    if (bytes == 0) continue;
    file_->append(
        {reinterpret_cast<const char*>(bucket.words.data()), static_cast<std::size_t>(bytes)});
    bucket.spilled.push_back({file_bytes_, file_bytes_ + bytes});
    file_bytes_ += bytes;
    bucket.words = std::vector<std::uint32_t>();
  }
}

void EntryStore::unpack(Index bucket, Range cells, compute::SparseRows& rows) const {
  // Where each cell's next entry goes; -1 for those that are not wanted.
  std::array<Index, kBucketCells> next{};
  for (Index i = 0; i < kBucketCells; ++i) {
    const Index cell = bucket * kBucketCells + i;
    next[i] = cells.contains(cell) ? rows.offsets[cell - cells.begin] : -1;
  }
  const auto place = [&next, indices = rows.indices.data(),
                      values = rows.values.data()](const std::vector<std::uint32_t>& words) {
    for (auto word = words.begin(), end = words.end(); word != end;) {
      const std::uint32_t head = *word++;
      const std::uint32_t code = head & 0xff;
      const std::uint32_t feature = code == kFeatureAndValueFollow ? *word++ : head >> 16;
      const float value = code == kFeatureAndValueFollow || code == kValueFollows
                              ? std::bit_cast<float>(*word++)
                              : static_cast<float>(code);
      Index& at = next[head >> 8 & 0xff];
      if (at < 0) continue;
      indices[at] = static_cast<std::int32_t>(feature);
      values[at++] = value;
    }
  };
  std::vector<std::uint32_t> words;
  for (const Range& extent : buckets_[bucket].spilled) {
    words.resize(extent.size() / sizeof(std::uint32_t));
    const std::span bytes(reinterpret_cast<char*>(words.data()), extent.size());
    if (!file_ || file_->read_at(extent.begin, bytes) != extent.size())
      throw std::runtime_error("a temporary file was cut short");
    place(words);
  }
  place(buckets_[bucket].words);
}

compute::SparseRows EntryStore::read(Range cells, Index features) const {
  const Range used{cells.begin / kBucketCells,
                   std::min<Index>(buckets_.size(), (cells.end + kBucketCells - 1) / kBucketCells)};
  compute::SparseRows rows{.columns = features};
  for (Index cell = cells.begin; cell < cells.end; ++cell) {
    const Index bucket = cell / kBucketCells;
    rows.offsets.push_back(rows.entries() +
                           (bucket < used.end ? buckets_[bucket].counts[cell % kBucketCells] : 0));
  }
  rows.indices.resize(rows.entries());
  rows.values.resize(rows.entries());
  parallel::for_each(std::max<Index>(0, used.size()),
                     [&](Index i) { unpack(used.begin + i, cells, rows); });
  return rows;
}

}  // namespace priorgraph::io
