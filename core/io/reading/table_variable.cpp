#include "core/io/reading/table_variable.hpp"

#include <algorithm>

#include "core/io/base/time_units.hpp"
#include "core/io/tables/table.hpp"
#include "core/io/tables/time_column.hpp"
#include "core/io/variables/memory_variable.hpp"
#include "core/support/arithmetic.hpp"
#include "core/support/messages.hpp"

namespace pinion::io {
namespace {

class TableVariable final : public MemoryVariable {
 public:
  TableVariable(Array values, const Shape& shape, const std::optional<TimedTable>& timed)
      : MemoryVariable(with_shape(std::move(values), shape), Origin::numbers) {
    if (timed) times_ = {timed->times, timed->units, "proleptic_gregorian", true, timed->name};
  }

  std::optional<Coordinate> coordinate(std::size_t axis) const override {
    return axis == 0 ? times_ : std::nullopt;
  }

 private:
  std::optional<Coordinate> times_;
};

/// Refuses a table whose first column, `step`, shows that a row is missing or repeated. The last
/// interval may be shorter, because a series that `until` ended has its final time too.
void check_steps(const Array& table) {
  const auto step_of = [&](std::int64_t row) {
    return table.complex_at(row * table.shape()[1]).real();
  };
  for (std::int64_t row = 1; row < table.shape()[0]; ++row) {
    const double interval = step_of(row) - step_of(row - 1);
    const double usual = step_of(1) - step_of(0);
    const bool is_last = row + 1 == table.shape()[0];
    if (interval > 0 && (interval == usual || (is_last && interval < usual))) continue;
    reject("its steps are not evenly spaced, since {} follows {}, so a row is missing or repeated",
           step_of(row), step_of(row - 1));
  }
}

/// Whether the column after `step` is clearly a clock, and not one of several printed fields: by
/// its name, by its units, or because the others are the elements of one field, as in `u[0],u[1]`.
bool has_clock_second(const std::vector<std::string>& names) {
  const std::string& name = names[1];
  const std::optional<std::string> units =
      units_if_named(name, name.substr(0, name.find_first_of(" ([")));
  const bool precedes_a_field = names.size() > 3 && names[2].ends_with("[0]") && units == "";
  return name == "t" || name == "time" || precedes_a_field || (units && parse_time_units(*units));
}

/// Returns the columns that fill a sensor of `count` numbers, one row for each step. Those are all,
/// or all after the step and the clock that start Pinion's own series.
Array sensor_columns(Table table, const FieldType& type) {
  if (!table.missing_row.empty()) reject("{}", table.missing_row);
  const Shape shape = table.values.shape();
  const std::int64_t count = element_count(type.array_shape());
  const std::int64_t extra = shape[1] - count;
  if (extra == 0) return std::move(table.values);
  const bool has_steps = !table.names.empty() && table.names[0] == "step";
  if (!has_steps || (extra != 1 && (extra != 2 || !has_clock_second(table.names)))) {
    reject(
        "a {} takes a table of shape [frames, {}], but this one has {}; FILE:COLUMN reads one "
        "column{}",
        to_string(type), count, to_string(shape),
        shape[1] == 2 * count ? ", and a first line sep=; makes commas decimal marks" : "");
  }
  check_steps(table.values);
  return MemoryVariable(std::move(table.values), Origin::table)
      .read({{0, extra}, {shape[0], count}});
}

std::unique_ptr<Variable> rows_as_frames(std::string_view bytes, const std::string& column,
                                         std::optional<TimedTable> timed, const FieldType& type) {
  const std::int64_t count = element_count(type.array_shape());
  const std::int64_t columns = timed ? timed->values.shape()[1] : count;
  // A sensor that has room for the times takes them as values.
  if (columns + 1 == count && column.empty() && !timed->has_dates) timed.reset();
  if (timed && columns != count) {
    reject("a {} takes {} beside the times, but this table has {}; FILE:COLUMN reads one column",
           to_string(type), counted(count, "column"), columns);
  }
  Array values =
      timed ? std::move(timed->values) : sensor_columns(parse_table(bytes, column), type);
  const Shape shape = joined({values.shape()[0]}, type.array_shape());
  return std::make_unique<TableVariable>(std::move(values), shape, timed);
}

}  // namespace

std::unique_ptr<Variable> open_table(std::string_view bytes, const std::string& column,
                                     const std::optional<std::string>& selection,
                                     const Purpose& purpose) {
  const auto selection_has = [&](const char* text) {
    return selection && selection->find(text) != std::string::npos;
  };
  const bool keeps_columns = !selection_has(",") && !selection_has("...");
  std::optional<TimedTable> timed;
  if (purpose.clock || selection_has("=") || selection_has("~"))
    timed = parse_timed_table(bytes, column, purpose.clock.value_or(""));
  if (purpose.is_sensor && keeps_columns)
    return rows_as_frames(bytes, column, std::move(timed), *purpose.type);

  Table table = timed && timed->has_dates && keeps_columns ? Table{std::move(timed->values), {}, {}}
                                                           : parse_table(bytes, column);
  if (!selection) return std::make_unique<MemoryVariable>(std::move(table.values), Origin::table);
  if (!table.missing_row.empty() && !timed) reject("{}", table.missing_row);
  // A selection counts the axes that `load` gives, which leaves out those of length 1.
  const Shape whole = table.values.shape();
  const Shape shape = timed ? joined({whole[0]}, squeezed({whole[1]})) : squeezed(whole);
  return std::make_unique<TableVariable>(std::move(table.values), shape, timed);
}

}  // namespace pinion::io
