// Finds where a table's numbers start, which of its columns to read, and what they are called.
#pragma once

#include <span>

#include "core/io/tables/table_text.hpp"

namespace pinion::io {

struct TableLayout {
  /// The index of the first line of data.
  std::size_t first_row = 0;
  /// The number of cells in a row, up to the last that may be filled.
  std::size_t width = 0;
  /// The number of empty columns to the left of the numbers.
  std::size_t margin = 0;
  std::vector<std::size_t> picked{};
  /// A name for each of the `width` columns. It is empty unless a header lines up with the rows.
  Cells names{};
  /// The line that has the name of the picked column, if it was picked by name.
  const Line* header = nullptr;
};

/// Returns the lines from the first row of data on.
inline std::span<const Line> data_of(const TableText& table, const TableLayout& layout) {
  return std::span(table.lines()).subspan(layout.first_row);
}

/// `column` is a name or a number from 0, or else empty for all columns. Throws if the table has no
/// such numbers, or if it is not clear which column a name belongs to.
TableLayout find_layout(const TableText& table, const std::string& column);

}  // namespace pinion::io
