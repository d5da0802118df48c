// Parses tables of numbers in text files, as NumPy, MATLAB or a spreadsheet saves them.
#pragma once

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

}  // namespace pinion::io
