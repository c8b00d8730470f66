// write_annotated_copy.
#include <algorithm>
#include <map>

#include "fields.hpp"
#include "file.hpp"
#include "h5ad_cell_data.hpp"
#include "priorgraph/io/h5ad_writer.hpp"

namespace priorgraph::io {
namespace {

/// Unlike std::filesystem::copy_file, this does not pass on a read-only mode.
void copy_bytes(const std::string& from, const std::string& to) {
  const File source = File::for_reading(from);
  File copy = File::for_writing(to);
  std::string buffer(std::size_t{1} << 22, '\0');
  while (const Index count = source.read(buffer))
    copy.append(std::string_view(buffer).substr(0, count));
  copy.close();
}

CellColumn typed_column(const std::string& title, const std::vector<std::string>& texts) {
  std::vector<double> numbers;
  for (const std::string& text : texts) {
    const auto number =
        text.find(',') == std::string::npos ? parse_number(text, CommaUse::unknown) : std::nullopt;
    if (!number) break;
    numbers.push_back(*number);
  }
  if (numbers.size() == texts.size()) return {title, numbers};
  Categories categories;
  std::map<std::string_view, std::int32_t> code_of{{"", -1}};
  for (const std::string& text : texts) {
    const auto [found, is_new] = code_of.try_emplace(text, categories.levels.size());
    if (is_new) categories.levels.push_back(text);
    categories.codes.push_back(found->second);
  }
  return {title, categories};
}

void convert(const parallel::Comm& comm, const CellFile& file, const std::string& path) {
  std::shared_ptr<const CellSource> main;
  std::vector<StreamedMatrix> matrices;
  std::vector<std::string> names;
  comm.agree([&] {
    for (const StoredMatrix& stored : file.matrices) {
      const auto source = stored.open();
      matrices.push_back({.make = [source](Range cells) { return source->read(cells); },
                          .name = main ? stored.name : "X"});
      if (!main) main = source;
    }
    names = main->cell_names(comm.share(main->cell_count()));
  });
  write_h5ad(comm, path, matrices, main->features(), names, {});
  comm.agree([&] {
    if (!comm.is_root()) return;
    for (const std::string& title : main->column_titles()) {
      add_cell_column(path, typed_column(title, main->column(title, {0, main->cell_count()})));
    }
  });
}

}  // namespace

void write_annotated_copy(const parallel::Comm& comm, const std::string& original,
                          const FileOptions& options, const std::string& path,
                          const CellData& data) {
  const CellFile file = open_cell_file(comm, original, options);
  if (file.format == "h5ad") {
    comm.agree([&] {
      if (comm.is_root()) copy_bytes(original, path);
    });
  } else {
    convert(comm, file, path);
  }
  add_cell_data(comm, path, data);
}

}  // namespace priorgraph::io
