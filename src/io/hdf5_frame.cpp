#include "hdf5_frame.hpp"

#include <algorithm>
#include <array>
#include <charconv>

#include "hdf5_numbers.hpp"
#include "priorgraph/io/cell_file.hpp"
#include "priorgraph/io/text.hpp"

namespace priorgraph::io {
namespace {

using hdf5::Object;
using Texts = std::vector<std::string>;

constexpr int kDeepestNesting = 2;

bool is_string_type(hid_t type) { return H5Tget_class(type) == H5T_STRING; }

/// The dataset of a column that has one entry a row.
Object rows_of(const Object& column) {
  if (!column.is_group()) return column;
  const std::string encoding = column.attribute_text("encoding-type");
  if (encoding == "categorical") return column["codes"];
  if (encoding.starts_with("nullable-")) return column["values"];
  column.fail("has the unknown encoding " + in_quotes(encoding));
}

Texts read_column(const Object& column, Range rows, int depth = 0);

Texts decode_categories(const std::vector<Index>& codes, const Object& categories, int depth) {
  const Object list = rows_of(categories);
  list.require_stored();
  const Texts levels = read_column(categories, {0, list.length()}, depth + 1);
  Texts texts;
  texts.reserve(codes.size());
  for (const Index code : codes) {
    if (code < -1 || code >= std::ssize(levels))
      categories.fail("lacks a category that a code refers to");
    texts.push_back(code < 0 ? "" : levels[code]);
  }
  return texts;
}

std::vector<Index> integers(const Object& list, Range rows) {
  return hdf5::Numbers(list).read_list<Index>(rows);
}

Texts read_column(const Object& column, Range rows, int depth) {
  if (depth > kDeepestNesting) column.fail("has categories that refer to themselves");
  const Object list = rows_of(column);
  if (column.has("categories"))
    return decode_categories(integers(list, rows), column["categories"], depth);
  // anndata 0.7 points from the codes to their categories.
  if (list.has_attribute("categories")) {
    return decode_categories(integers(list, rows), list.attribute_target("categories"), depth);
  }
  Texts texts = list.texts(rows);
  if (column.is_group()) {
    const std::vector<Index> mask = integers(column["mask"], rows);
    for (std::size_t i = 0; i < mask.size(); ++i) {
      if (mask[i] != 0) texts[i].clear();
    }
  }
  return texts;
}

bool is_one_of(const std::string& title, std::initializer_list<std::string_view> keys) {
  return std::ranges::find(keys, title_key(title)) != keys.end();
}

/// Names hardly repeat, unlike chromosomes or biotypes. Probes of one gene do, a few times each.
bool could_name_genes(const Texts& texts) {
  std::vector<std::string_view> distinct(texts.begin(), texts.end());
  std::ranges::sort(distinct);
  const Index count = std::unique(distinct.begin(), distinct.end()) - distinct.begin();
  return 10 * count >= std::ssize(texts) || count > 500;
}

}  // namespace

Frame::Frame(Object table, const Texts& index_candidates, Index unnamed_rows)
    : table_(std::move(table)), rows_(unnamed_rows) {
  if (table_.is_group()) {
    list_children(index_candidates);
  } else {
    list_members();
  }
  std::erase(titles_, index_);
  if (!index_.empty()) {
    const Object index = table_.is_group() ? rows_of(table_[index_]) : table_;
    index.require_stored();
    rows_ = index.length();
  }
  if (!table_.is_group() || table_.has_attribute("column-order")) return;
  // A plain group may hold other lists beside its columns.
  std::erase_if(titles_, [&](const std::string& title) {
    return !table_[title].is_group() && table_[title].length() != rows_;
  });
}

void Frame::list_members() {
  const hdf5::Handle type = table_.type();
  if (H5Tget_class(type) != H5T_COMPOUND) table_.fail("is not a table");
  for (int member = 0; member < H5Tget_nmembers(type); ++member) {
    titles_.push_back(hdf5::member_name(type, member));
  }
  if (titles_.empty()) table_.fail("is not a table");
  index_ = titles_[0];
}

void Frame::list_children(const Texts& index_candidates) {
  index_ = table_.attribute_text("_index");
  if (!index_.empty() && table_.has_attribute("column-order")) {
    titles_ = table_.attribute_texts("column-order");
    std::erase_if(titles_, [&](const std::string& title) { return !table_.has(title); });
    return;
  }
  titles_ = table_.children();
  std::erase_if(titles_, [&](const std::string& title) {
    const Object column = table_[title];
    return !is_utf8(title) || (column.is_group() ? !column.has_attribute("encoding-type")
                                                 : column.shape().size() != 1);
  });
  for (const std::string& candidate : index_candidates) {
    const auto found = std::ranges::find(titles_, title_key(candidate), title_key);
    if (index_.empty() && found != titles_.end()) index_ = *found;
  }
}

Texts Frame::names(Range rows) const {
  if (!index_.empty()) return column(index_, rows);
  Texts numbers;
  for (Index row = rows.begin; row < rows.end; ++row) numbers.push_back(std::to_string(row));
  return numbers;
}

Texts Frame::column(const std::string& title, Range rows) const {
  if (table_.is_group()) {
    const Object column = table_[title];
    if (rows_of(column).length() != rows_) column.fail("is not as long as its table");
    return read_column(column, rows);
  }
  // Before anndata 0.7, a table was one dataset, and its categories were kept apart.
  Texts texts = table_.texts(rows, title);
  const std::string categories = "uns/" + title + "_categories";
  if (title == index_ || !table_.root().has(categories)) return texts;
  std::vector<Index> codes(texts.size());
  for (std::size_t i = 0; i < texts.size(); ++i) {
    const std::string& text = texts[i];
    if (std::from_chars(text.data(), text.data() + text.size(), codes[i]).ec != std::errc())
      return texts;
  }
  return decode_categories(codes, table_.root()[categories], 0);
}

bool Frame::holds_text(const std::string& title) const {
  if (!table_.is_group()) {
    const hdf5::Handle type = table_.type();
    const hdf5::Handle member(H5Tget_member_type(type, H5Tget_member_index(type, title.c_str())));
    return is_string_type(member) || table_.root().has("uns/" + title + "_categories");
  }
  const Object column = table_[title];
  if (!column.is_group())
    return column.has_attribute("categories") || is_string_type(column.type());
  const std::string encoding = column.attribute_text("encoding-type");
  return encoding == "categorical" || encoding == "nullable-string-array";
}

CellTable Frame::cell_table() const {
  return {.rows = rows_,
          .names = [frame = *this](Range rows) { return frame.names(rows); },
          .titles = titles_,
          .column = [frame = *this](const auto& title,
                                    Range rows) { return frame.column(title, rows); }};
}

FeatureTable Frame::feature_table() const {
  if (rows_ > kMaxFeatures)
    table_.fail("lists more genes than the limit of " + std::to_string(kMaxFeatures));
  const Range all{0, rows_};
  FeatureTable features;
  features.namings.push_back({index_.empty() ? "_index" : index_, names(all)});
  for (const std::string& title : titles_) {
    if (!holds_text(title) && title_key(title).find("entrez") == std::string::npos) continue;
    Texts texts = column(title, all);
    if (is_one_of(title, {"featuretype", "featuretypes", "featurebiotype", "modality"})) {
      if (features.kinds.empty()) features.kinds = std::move(texts);
    } else if (is_one_of(title, {"genome"})) {
      features.genomes = std::move(texts);
    } else if (could_name_genes(texts)) {
      features.namings.push_back({title, std::move(texts)});
    }
  }
  return features;
}

}  // namespace priorgraph::io
