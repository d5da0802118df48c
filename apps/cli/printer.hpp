#pragma once

#include <map>
#include <pinion/circuit.hpp>

namespace pinion::cli {

/// The CSV of `--print`: a row for each time at which any field is due.
class Printer {
 public:
  /// Returns the field's number.
  std::size_t add(const FieldInfo& field);
  void print_header() const;

  void take(std::size_t field, std::int64_t time, const Array& value);
  void print_rows_before(std::int64_t time);

 private:
  std::vector<FieldInfo> fields_;
  /// The cells not yet printed, by time and by field.
  std::map<std::int64_t, std::map<std::size_t, std::string>> rows_;
};

}  // namespace pinion::cli
