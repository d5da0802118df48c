// Grids of numbers as text, from NumPy, MATLAB or a spreadsheet.
#pragma once

#include <pinion/array.hpp>
#include <string>
#include <string_view>
#include <vector>

namespace pinion::io {

struct Table {
  /// Of shape [rows, columns].
  Array values;
  /// Empty if there is no header.
  std::vector<std::string> names;
};

/// `column`, a name or a number from 0, picks one. The others may then hold anything. Where the
/// text could mean two things, the error says so.
Table parse_table(std::string_view bytes, const std::string& column = {});

}  // namespace pinion::io
