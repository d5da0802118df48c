// Finds the column of a table that gives each row's time, as numbers or as dates.
#pragma once

#include "core/io/base/calendar.hpp"
#include "core/io/tables/table_layout.hpp"

namespace pinion::io {

struct TimeColumn {
  std::size_t index = 0;
  std::string name{};
  /// The units of a column of numbers, from its header.
  std::string units{};
  /// The cells in a row that make up its date: 1, or 2 with a time of day. It is 0 for numbers.
  std::size_t date_cells = 0;
  /// Whether the cells are durations, such as "06:30", and not dates.
  bool has_durations = false;
  /// Whether the first column counts the steps, as in the series that Pinion writes.
  bool follows_steps = false;

  Date date_in(const Line& line, const Cells& cells) const;
  double duration_in(const Line& line, const Cells& cells) const;
};

/// If a header's name is `quantity` in any case, perhaps with units in brackets, returns the units.
std::optional<std::string> units_if_named(std::string_view name, std::string_view quantity);

/// Returns the layout of all columns but the dates, if the table has dates or durations.
std::optional<TableLayout> find_dated_layout(const TableText& table);

/// Looks for dates, and for a column that has the clock's name or a name of time.
std::optional<TimeColumn> find_time_column(const TableText& table, const TableLayout& layout,
                                           const std::string& clock);

}  // namespace pinion::io
