#pragma once

#include <concepts>
#include <initializer_list>
#include <string>
#include <string_view>

namespace priorgraph::io {

/// Builds CSV text, for write_file or write_in_rank_order.
///
/// A name that a spreadsheet would run as a formula gets an apostrophe in front, which read_table
/// takes off again. Other names, and numbers given as text, are written unchanged.
class CsvWriter {
 public:
  CsvWriter& add(std::string_view text);
  /// With `digits` significant digits; NaN is an empty field.
  CsvWriter& add(double value, int digits = 6);
  template <std::integral T>
  CsvWriter& add(T value) {
    return add(std::to_string(value));
  }
  void end_row();
  /// A whole row, such as the header.
  void add_row(std::initializer_list<std::string_view> fields);

  const std::string& text() const { return text_; }

 private:
  void start_field();

  std::string text_;
  bool row_started_ = false;
};

/// The name that CsvWriter was given, from the field that it wrote.
std::string_view without_formula_guard(std::string_view field);

}  // namespace priorgraph::io
