// Parses tables of numbers in text files, as NumPy, MATLAB or a spreadsheet saves them.
#pragma once

#include <optional>
#include <pinion/array.hpp>
#include <string>
#include <string_view>
#include <vector>

namespace pinion::io {

struct Table {
  /// The numbers, with the shape [rows, columns].
  Array values;
  /// The columns' names. It is empty if the table has no header.
  std::vector<std::string> names;
  /// Empty rows are left out. If one of them may stand for missing values, this is an error message
  /// for a reader to whom a row's position matters.
  std::string missing_row;
};

/// Parses a table. `column`, a name or a number from 0, picks one column, and the others may then
/// hold anything. Text that could be read in two ways is refused, with an error that says so.
Table parse_table(std::string_view bytes, const std::string& column = {});

/// Whether some line of a table could be a header with this name, which has brackets in it.
bool has_column(std::string_view bytes, const std::string& name);

/// A table in which one column gives the time of each row.
struct TimedTable {
  /// The picked column, or else all but those of the times and the steps, as [rows, columns].
  Array values;
  std::vector<double> times;
  /// The name of the times' column, and their units. Dates become seconds since the first.
  std::string name;
  std::string units;
  /// Whether the times are dates or durations, and not numbers.
  bool has_dates = false;
};

/// Parses a table like `parse_table`, if it has a column of dates, or one with the name `clock`
/// or a name of time.
std::optional<TimedTable> parse_timed_table(std::string_view bytes, const std::string& column,
                                            const std::string& clock);

}  // namespace pinion::io
