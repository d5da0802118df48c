#include "runner/csv_printer.hpp"

#include "core/fields/encoding.hpp"
#include "core/io/base/text_output.hpp"

namespace pinion::runner {

std::size_t CsvPrinter::add_field(const FieldInfo& field) {
  fields_.push_back(field);
  return fields_.size() - 1;
}

void CsvPrinter::print_header() const {
  std::string header;
  for (const FieldInfo& field : fields_)
    header += ',' + io::csv_names(field.name, field.type.array_shape());
  if (!header.empty()) print_("step" + header + '\n');
}

void CsvPrinter::add_sample(std::size_t field, std::int64_t time, const Array& value) {
  rows_[time][field] = io::to_csv(view_of(value, fields_[field].type), value.size());
}

void CsvPrinter::add_sample(std::size_t field, std::int64_t time,
                            const std::vector<double>& numbers, Precision precision) {
  Array value = Array::zeros(fields_[field].type.array_shape(), precision);
  for (std::size_t k = 0; k < numbers.size(); ++k) value.set(k, numbers[k]);
  add_sample(field, time, value);
}

void CsvPrinter::print_rows_before(std::int64_t time) {
  std::string text;
  for (; !rows_.empty() && rows_.begin()->first < time; rows_.erase(rows_.begin())) {
    const auto& [step, cells] = *rows_.begin();
    text += std::to_string(step);
    for (std::size_t field = 0; field < fields_.size(); ++field) {
      text += cells.contains(field)
                  ? ',' + cells.at(field)
                  : std::string(element_count(fields_[field].type.array_shape()), ',');
    }
    text += '\n';
  }
  if (!text.empty()) print_(text);
}

}  // namespace pinion::runner
