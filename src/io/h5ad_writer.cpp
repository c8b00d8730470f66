#include "priorgraph/io/h5ad_writer.hpp"

#include <algorithm>
#include <array>

#include "anndata_elements.hpp"
#include "file.hpp"
#include "h5ad_cell_data.hpp"
#include "priorgraph/io/output.hpp"
#include "priorgraph/parallel/threads.hpp"

namespace priorgraph::io {
namespace {

using compute::SparseRows;
using hdf5::Handle;
using hdf5::written;
using parallel::Comm;
using Texts = std::vector<std::string>;

constexpr Index kChunkValues = Index{1} << 15;

/// A list that grows at its end, to which each rank writes its own part.
template <class T>
class GrowingList {
 public:
  GrowingList(const Comm& comm, hid_t group, const char* name, bool gzip,
              hid_t stored_type = hdf5::native_type<T>()) {
    const Handle properties = hdf5::timeless_properties(H5P_DATASET_CREATE);
    const hsize_t chunk = kChunkValues;
    const hsize_t empty = 0;
    const hsize_t unlimited = H5S_UNLIMITED;
    written(H5Pset_chunk(properties, 1, &chunk));
    written(H5Pset_fill_time(properties, H5D_FILL_TIME_NEVER));
    if (gzip) written(H5Pset_deflate(properties, 1));
    // HDF5 lets ranks write compressed chunks only together.
    if (gzip && comm.size() > 1) written(H5Pset_dxpl_mpio(transfer_, H5FD_MPIO_COLLECTIVE));
    dataset_ = Handle(written(H5Dcreate2(group, name, stored_type,
                                         Handle(H5Screate_simple(1, &empty, &unlimited)),
                                         H5P_DEFAULT, properties, H5P_DEFAULT)));
  }

  /// Collective.
  void grow_to(hsize_t length) const { written(H5Dset_extent(dataset_, &length)); }

  /// Chunks are written one by one, so no call comes near MPI-IO's limit of 2 GiB. Collective.
  void write(Index at, const std::vector<T>& values) const {
    const Index count = values.size();
    written(H5Dwrite(dataset_, hdf5::native_type<T>(), hdf5::make_space({count}),
                     hdf5::select_box(dataset_, {{at, at + count}}), transfer_, values.data()));
  }

 private:
  Handle dataset_;
  Handle transfer_{written(H5Pcreate(H5P_DATASET_XFER))};
};

/// SciPy wants each row's indices to ascend.
void sort_rows(SparseRows& rows) {
  parallel::for_blocks(rows.rows(), 64, [&](Range run) {
    std::vector<std::pair<std::int32_t, float>> entries;
    for (Index row = run.begin; row < run.end; ++row) {
      if (std::ranges::is_sorted(rows.row_indices(row))) continue;
      const Index first = rows.offsets[row];
      entries.clear();
      for (Index at = first; at < rows.offsets[row + 1]; ++at)
        entries.emplace_back(rows.indices[at], rows.values[at]);
      std::ranges::sort(entries, {}, [](const auto& entry) { return entry.first; });
      for (Index i = 0; i < std::ssize(entries); ++i)
        std::tie(rows.indices[first + i], rows.values[first + i]) = entries[i];
    }
  });
}

void reserve_on_root(const Comm& comm, const std::string& path, Index bytes) {
  comm.agree([&] {
    if (comm.is_root()) reserve_space(path, bytes);
  });
}

void write_matrix(const Comm& comm, const std::string& path, const StreamedMatrix& matrix,
                  Index cells) {
  const Handle access = hdf5::unlocked_access();
  if (comm.size() > 1) written(H5Pset_fapl_mpio(access, comm.handle(), MPI_INFO_NULL));
  Handle file(written(H5Fopen(path.c_str(), H5F_ACC_RDWR, access)));
  // Covers the last chunk of each list, which is stored whole.
  reserve_on_root(comm, path, anndata::kMetadataBytes + 16 * kChunkValues);
  {
    const Handle group(written(H5Gopen2(file, matrix.name.c_str(), H5P_DEFAULT)));
    const GrowingList<std::int32_t> indices(comm, group, "indices", matrix.gzip);
    const GrowingList<float> values(comm, group, "data", matrix.gzip);
    std::vector<std::pair<Index, std::vector<Index>>> own_offsets;
    Index entries = 0;
    for (Index round = 0; round < cells; round += comm.size() * matrix.block_cells) {
      const auto start_of = [&](Index rank) {
        return std::min(cells, round + rank * matrix.block_cells);
      };
      const Range mine{start_of(comm.rank()), start_of(comm.rank() + 1)};
      SparseRows rows;
      comm.agree([&] {
        if (mine.size() > 0) rows = matrix.make(mine);
        if (rows.rows() != mine.size())
          throw std::logic_error("a block has the wrong number of cells");
        sort_rows(rows);
      });
      const std::vector<Index> starts = comm.offsets_of(rows.entries());
      // Eight bytes a value and a cell, and a hundredth more for the trees of chunks.
      const Index bytes = 8 * (starts.back() + start_of(comm.size()) - round);
      reserve_on_root(comm, path, bytes + bytes / 100);
      const Index first = entries + starts[comm.rank()];
      entries += starts.back();
      indices.grow_to(entries);
      values.grow_to(entries);
      for (Index& offset : rows.offsets) offset += first;
      // Each block's first offset was the last of the block before it.
      const bool leads = mine.begin == 0;
      if (!leads) rows.offsets.erase(rows.offsets.begin());
      own_offsets.emplace_back(leads ? 0 : mine.begin + 1, std::move(rows.offsets));
      comm.agree([&] {
        indices.write(first, rows.indices);
        values.write(first, rows.values);
      });
    }
    // AnnData keeps the stored types, and much of SciPy fails on offsets wider than the indices.
    const GrowingList<Index> offsets(comm, group, "indptr", false,
                                     entries <= INT32_MAX ? H5T_NATIVE_INT32 : H5T_NATIVE_INT64);
    offsets.grow_to(cells + 1);
    comm.agree([&] {
      for (const auto& [first, block] : own_offsets) offsets.write(first, block);
    });
  }
  comm.agree([&] { written(H5Fclose(file.release())); });
}

void write_gene_table(hid_t file, const FeatureTable& features) {
  std::vector<NameColumn> columns(features.namings.begin() + 1, features.namings.end());
  if (!features.kinds.empty()) columns.push_back({"feature_types", features.kinds});
  if (!features.genomes.empty()) columns.push_back({"genome", features.genomes});
  const Handle var = anndata::write_frame(file, "var", features.namings[0].names);
  Texts titles;
  for (const NameColumn& column : columns) {
    anndata::write_strings(var, column.title, column.names);
    titles.push_back(column.title);
  }
  anndata::set_column_order(var, titles);
}

/// All but the values of the matrices.
void write_skeleton(const std::string& path, const std::vector<StreamedMatrix>& matrices,
                    const FeatureTable& features, const Texts& cell_names) {
  Index bytes = anndata::stored_bytes(cell_names) + anndata::stored_bytes(features.kinds) +
                anndata::stored_bytes(features.genomes);
  for (const NameColumn& naming : features.namings) bytes += anndata::stored_bytes(naming.names);
  write_file(path, hdf5::make_file_image([](hid_t file) {
               anndata::set_encoding(file, "anndata", "0.1.0");
               for (const char* dict : {"layers", "obsm", "obsp", "uns", "varm", "varp"})
                 anndata::open_dict(file, dict);
             }));
  Handle file = anndata::open_for_update(path, bytes);
  anndata::write_frame(file, "obs", cell_names);
  write_gene_table(file, features);
  const std::array shape{std::ssize(cell_names), std::ssize(features.namings[0].names)};
  for (const StreamedMatrix& matrix : matrices) {
    const Handle group = hdf5::create_group(file, matrix.name);
    anndata::set_encoding(group, "csr_matrix", "0.1.0");
    hdf5::write_attribute(group, "shape", H5T_NATIVE_INT64, {2}, shape.data());
  }
  written(H5Fclose(file.release()));
}

Texts gather_names(const Comm& comm, const Texts& mine) {
  std::vector<char> joined;
  for (const std::string& name : mine) {
    const std::string_view text = name.c_str();
    joined.insert(joined.end(), text.data(), text.data() + text.size() + 1);
  }
  joined = gather_at_root(comm, joined);
  Texts all;
  for (std::size_t at = 0; at < joined.size(); at += all.back().size() + 1)
    all.emplace_back(&joined[at]);
  return all;
}

}  // namespace

void write_h5ad(const Comm& comm, const std::string& path,
                const std::vector<StreamedMatrix>& matrices, const FeatureTable& features,
                const Texts& cell_names, const CellData& data) {
  const Index cells = comm.sum<Index>(cell_names.size());
  {
    const Texts all_names = gather_names(comm, cell_names);
    comm.agree([&] {
      if (comm.is_root()) write_skeleton(path, matrices, features, all_names);
    });
  }
  for (const StreamedMatrix& matrix : matrices) write_matrix(comm, path, matrix, cells);
  // Gives back the space that was reserved and not used.
  comm.agree([&] {
    if (comm.is_root()) written(H5Fclose(anndata::open_for_update(path, 0).release()));
  });
  add_cell_data(comm, path, data);
}

}  // namespace priorgraph::io
