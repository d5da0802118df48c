#pragma once

#include <functional>
#include <map>
#include <pinion/circuit.hpp>
#include <string_view>

namespace pinion::runner {

/// Formats the printed outputs as one CSV table, with a row for each time at which any is due.
class CsvPrinter {
 public:
  /// `print` gets the text, in whole lines.
  explicit CsvPrinter(std::function<void(std::string_view)> print) : print_(std::move(print)) {}

  /// Adds the columns of a field, and returns the number by which `add_sample` knows it.
  std::size_t add_field(const FieldInfo& field);
  void print_header() const;

  /// Keeps a field's value until its row is printed.
  void add_sample(std::size_t field, std::int64_t time, const Array& value);
  /// Does the same for real numbers, which are printed with the digits that `precision` needs.
  void add_sample(std::size_t field, std::int64_t time, const std::vector<double>& numbers,
                  Precision precision);
  void print_rows_before(std::int64_t time);

 private:
  std::function<void(std::string_view)> print_;
  std::vector<FieldInfo> fields_;
  /// The cells not yet printed, by time and by field.
  std::map<std::int64_t, std::map<std::size_t, std::string>> rows_;
};

}  // namespace pinion::runner
