#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "priorgraph/compute/matrix.hpp"

namespace priorgraph::features {

/// This rank's cells over a list of genes, as a stream that can be read again and subset.
///
/// Values are log(1 + counts per 10,000), with each cell's total taken over genes() alone; all are
/// positive, and a row's indices are distinct. Cheap to copy.
class Cells {
 public:
  /// Receives rows [first, first + block.rows()) of this rank.
  using Visitor = std::function<void(Index first, const compute::SparseRows& block)>;

  /// Where the rows come from.
  class Stream {
   public:
    virtual ~Stream() = default;
    /// Visits the ascending `rows` of the stream, numbered from 0, in blocks of bounded size.
    virtual void visit(std::span<const Index> rows, const Visitor& visitor) const = 0;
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
  const std::vector<std::string>& genes() const { return genes_; }

  /// Rank-local, on the main thread. Wrap it in Comm::agree, as reading can fail on one rank.
  void for_each_block(const Visitor& visitor) const;
  /// The cells at these ascending local rows.
  Cells subset(std::span<const Index> rows) const;

 private:
  std::shared_ptr<const Stream> stream_;
  std::vector<std::string> genes_;
  std::vector<Index> ids_;
  std::vector<Index> rows_;
};

/// Restricts normalised rows to the genes whose entry in `new_gene` is not negative, and
/// normalises them again over those.
compute::SparseRows restrict_genes(const compute::SparseRows& rows,
                                   std::span<const std::int32_t> new_gene, Index genes);

/// A column of text values, as numbers.
struct Factor {
  /// Sorted, and the same on all ranks.
  std::vector<std::string> levels;
  /// One per local cell; -1 where the value is missing.
  std::vector<std::int32_t> codes;
};

}  // namespace priorgraph::features
