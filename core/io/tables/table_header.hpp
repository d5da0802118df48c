// Lines the names of a table's header up with its columns. A header does not always have one cell
// for each: a name may have spaces in it, and a column of row labels may have no name.
#pragma once

#include <set>

#include "core/io/tables/table_text.hpp"

namespace pinion::io {

/// Returns where `wanted` is among the names. Unless it is there exactly, case and a unit in
/// brackets are ignored.
std::vector<std::size_t> find_name(const Cells& names, const std::string& wanted);

/// Whether a line could be a header with this name in it.
bool has_name(const TableText& table, const Line& line, const std::string& wanted);

/// If the way that a header is written shows that it leaves out the first column of `row`, returns
/// its names after an empty one. R quotes that column, and pandas indents the header past it.
Cells names_after_labels(const TableText& table, const Line& header, const Line& row);

class HeaderAligner {
 public:
  /// Measures the rows of data, the first of which is the line at the index `first_row`.
  HeaderAligner(const TableText& table, std::size_t first_row);

  /// Returns a name for each column, or nothing if no way to cut the header gives that.
  Cells names_in(const Line& header) const;

 private:
  bool has_row_labels(const Line& header, const Cells& names) const;

  const TableText& table_;
  const Line& first_line_;
  const Cells first_cells_ = table_.cells_of(first_line_);
  /// The numbers of cells that rows have, without and with the empty ones at their ends.
  std::set<std::size_t> filled_widths_;
  std::set<std::size_t> full_widths_;
  /// Whether the first column counts the rows, from 0 or from 1.
  bool counts_rows_ = true;
  bool second_column_rises_ = false;
  bool has_decimal_point_ = false;
};

}  // namespace pinion::io
