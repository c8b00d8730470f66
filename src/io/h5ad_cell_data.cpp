#include "h5ad_cell_data.hpp"

#include <algorithm>
#include <array>
#include <cstring>

#include "anndata_elements.hpp"
#include "hdf5_frame.hpp"

namespace priorgraph::io {
namespace {

using hdf5::Handle;
using hdf5::written;

/// What must be known of a file before one of its cell tables is changed.
struct Layout {
  Index cells = 0;
  std::vector<std::string> titles;
  /// Before anndata 0.7, obs and obsm were datasets of records; this is the size of the table.
  Index record_bytes = 0;
};

Layout layout_of(const std::string& path, const std::string& table, Index values, Index per_cell) {
  const auto root = hdf5::Object::open_file(path, false);
  const Frame obs(root["obs"]);
  if (values != obs.rows() * per_cell)
    throw std::logic_error("the added values do not fit the cells of " + path);
  Layout layout{.cells = obs.rows(), .titles = obs.titles()};
  if (root.has(table) && !root[table].is_group()) {
    if (root[table].length() != layout.cells) root[table].fail("is not as long as 'obs'");
    layout.record_bytes = layout.cells * H5Tget_size(root[table].type());
  }
  return layout;
}

/// Writes a dataset of records again, with one member more.
void add_member(hid_t file, const std::string& table, Index rows, const std::string& title,
                hid_t type, const void* values) {
  const Handle old(written(H5Dopen2(file, table.c_str(), H5P_DEFAULT)));
  const Handle old_record(written(H5Dget_type(old)));
  const std::size_t added = H5Tget_size(type);
  // Packed, as anndata cannot read records with gaps.
  const Handle record(written(H5Tcreate(H5T_COMPOUND, H5Tget_size(old_record) + added)));
  std::size_t kept = 0;
  for (int member = 0; member < H5Tget_nmembers(old_record); ++member) {
    const std::string name = hdf5::member_name(old_record, member);
    if (name == title) continue;
    const Handle member_type(written(H5Tget_member_type(old_record, member)));
    written(H5Tinsert(record, name.c_str(), kept, member_type));
    kept += H5Tget_size(member_type);
  }
  written(H5Tset_size(record, kept + added));
  std::vector<char> records(rows * (kept + added));
  if (kept > 0) written(H5Dread(old, record, H5S_ALL, H5S_ALL, H5P_DEFAULT, records.data()));
  written(H5Tinsert(record, title.c_str(), kept, type));
  for (Index row = 0; row < rows; ++row) {
    std::memcpy(&records[row * (kept + added) + kept],
                static_cast<const char*>(values) + row * added, added);
  }
  hdf5::write_dataset(file, table, record, {rows}, records.data());
}

void add_to_records(hid_t file, Index cells, const CellColumn& column) {
  if (const auto* numbers = std::get_if<std::vector<double>>(&column.values)) {
    return add_member(file, "obs", cells, column.title, H5T_NATIVE_DOUBLE, numbers->data());
  }
  const auto& [levels, codes] = std::get<Categories>(column.values);
  add_member(file, "obs", cells, column.title, H5T_NATIVE_INT32, codes.data());
  anndata::write_strings(anndata::open_dict(file, "uns"), column.title + "_categories", levels);
}

void add_embedding(const std::string& path, const std::string& title,
                   const std::vector<float>& values, Index width) {
  const Layout layout = layout_of(path, "obsm", values.size(), width);
  Handle file = anndata::open_for_update(path, values.size() * sizeof(float) + layout.record_bytes);
  if (layout.record_bytes > 0) {
    const std::array extent{static_cast<hsize_t>(width)};
    const Handle row(written(H5Tarray_create2(H5T_NATIVE_FLOAT, 1, extent.data())));
    add_member(file, "obsm", layout.cells, title, row, values.data());
  } else {
    anndata::write_array(anndata::open_dict(file, "obsm"), title, H5T_NATIVE_FLOAT,
                         {layout.cells, width}, values.data());
  }
  written(H5Fclose(file.release()));
}

}  // namespace

void add_cell_column(const std::string& path, const CellColumn& column) {
  const auto* categories = std::get_if<Categories>(&column.values);
  const Index count = categories != nullptr ? categories->codes.size()
                                            : std::get<std::vector<double>>(column.values).size();
  Layout layout = layout_of(path, "obs", count, 1);
  const Index level_bytes = categories != nullptr ? anndata::stored_bytes(categories->levels) : 0;
  Handle file =
      anndata::open_for_update(path, count * sizeof(double) + level_bytes + layout.record_bytes);
  if (layout.record_bytes > 0) {
    add_to_records(file, count, column);
  } else {
    const Handle obs(written(H5Gopen2(file, "obs", H5P_DEFAULT)));
    anndata::write_column(obs, column);
    if (std::ranges::count(layout.titles, column.title) == 0) layout.titles.push_back(column.title);
    anndata::set_column_order(obs, layout.titles);
  }
  written(H5Fclose(file.release()));
}

void add_cell_data(const parallel::Comm& comm, const std::string& path, const CellData& data) {
  for (const CellColumn& mine : data.columns) {
    CellColumn all{.title = mine.title};
    if (const auto* categories = std::get_if<Categories>(&mine.values)) {
      all.values = Categories{categories->levels, gather_at_root(comm, categories->codes)};
    } else {
      all.values = gather_at_root(comm, std::get<std::vector<double>>(mine.values));
    }
    comm.agree([&] {
      if (comm.is_root()) add_cell_column(path, all);
    });
  }
  for (const Embedding& mine : data.embeddings) {
    const Index width = comm.max(mine.values.columns);
    const std::vector<float> all = gather_at_root(comm, mine.values.values);
    comm.agree([&] {
      if (comm.is_root()) add_embedding(path, mine.title, all, width);
    });
  }
}

}  // namespace priorgraph::io
