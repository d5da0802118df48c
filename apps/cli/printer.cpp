#include "apps/cli/printer.hpp"

#include "apps/cli/commands.hpp"
#include "core/fields/encoding.hpp"
#include "core/io/text_output.hpp"

namespace pinion::cli {

std::size_t Printer::add(const FieldInfo& field) {
  fields_.push_back(field);
  return fields_.size() - 1;
}

void Printer::print_header() const {
  std::string header;
  for (const FieldInfo& field : fields_)
    header += ',' + io::csv_names(field.name, field.type.array_shape());
  if (!header.empty()) emit("step" + header + '\n');
}

void Printer::take(std::size_t field, std::int64_t time, const Array& value) {
  rows_[time][field] = io::to_csv(view_of(value, fields_[field].type), value.size());
}

void Printer::print_rows_before(std::int64_t time) {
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
  if (!text.empty()) emit(text);
}

}  // namespace pinion::cli
