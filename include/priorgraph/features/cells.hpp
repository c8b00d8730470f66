#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "priorgraph/compute/device.hpp"

namespace priorgraph::features {

/// This rank's cells over a list of genes, as a stream that can be read again and subset.
///
/// Values are log(1 + counts per 10,000), with each cell's total taken over genes() alone; all are
/// positive, and a row's indices are distinct. Cheap to copy.
class Cells {
 public:
  /// Receives rows [first, first + block.rows()) of this rank.
  using Visitor = std::function<void(Index first, const compute::SparseRows& block)>;
  using DeviceVisitor = std::function<void(Index first, const compute::SparseView& block)>;

  /// Some rows: normalised already, or else as stored.
  struct Block {
    std::shared_ptr<const compute::SparseRows> normalised;
    compute::SparseRows stored;
    compute::Normalisation how;

    /// The first few of `rows`, from `all`, which starts at `first_row` and holds every one.
    static Block from_normalised(std::shared_ptr<const compute::SparseRows> all, Index first_row,
                                 std::span<const Index> rows);
  };

  /// Where the rows come from.
  class Stream {
   public:
    virtual ~Stream() = default;
    /// One or more of these ascending rows of the stream, from the first on. Main thread only.
    virtual Block read_first(std::span<const Index> rows) const = 0;
  };

  Cells(std::shared_ptr<const Stream> stream, std::vector<std::string> genes,
        std::vector<Index> ids);
  /// Holds rows that are already normalised over `genes`.
  static Cells in_memory(compute::SparseRows rows, std::vector<std::string> genes,
                         std::vector<Index> ids);

  Index count() const { return static_cast<Index>(ids_.size()); }
  /// Each cell's position in the input, counted over all ranks and files.
  const std::vector<Index>& ids() const { return ids_; }
  /// Upper-case and sorted, so that a file's gene order decides nothing.
  const std::vector<std::string>& genes() const { return *genes_; }

  /// These three are rank-local; wrap them in Comm::agree, as reading can fail on one rank. The
  /// main thread reads the next block while another may run the visitor, which must not use MPI or
  /// HDF5.
  void for_each_block(const Visitor& visitor) const;
  /// The device normalises the blocks, and they stay there.
  void for_each_block(compute::Device& device, const DeviceVisitor& visitor) const;
  /// All of them in memory; for bounded samples only.
  compute::SparseRows read() const;

  /// The cells at these ascending local rows.
  Cells subset(std::span<const Index> rows) const;

 private:
  void read_ahead(const std::function<void(Index first, Block)>& use) const;

  std::shared_ptr<const Stream> stream_;
  std::shared_ptr<const std::vector<std::string>> genes_;
  std::vector<Index> ids_;
  std::vector<Index> rows_;
};

/// Restricts normalised rows to the genes whose entry in `new_gene` is not negative, and
/// normalises them again over those.
inline compute::SparseRows restrict_genes(compute::SparseRows rows,
                                          std::span<const std::int32_t> new_gene, Index genes) {
  return compute::normalise(std::move(rows), {1, new_gene, genes});
}

/// A column of text values, as numbers.
struct Factor {
  /// Sorted, and the same on all ranks.
  std::vector<std::string> levels;
  /// One per local cell; -1 where the value is missing.
  std::vector<std::int32_t> codes;
};

}  // namespace priorgraph::features
