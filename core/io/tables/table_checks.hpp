// Finds the lines and the numbers of a table that are not what they seem to be.
#pragma once

#include "core/io/tables/table_layout.hpp"

namespace pinion::io {

/// Refuses a table in which the data may start before or after the row that the layout has found.
void check_first_rows(const TableText& table, const TableLayout& layout);

/// Returns an error message for the first empty row that may stand for missing values. It is empty
/// if the table has no such row, or if its empty rows only set other rows apart.
std::string describe_missing_row(const TableText& table, const TableLayout& layout);

/// What the lines above the data state about it.
struct TableNotes {
  /// The numbers that stand for no data.
  std::vector<double> no_data{};
  /// The size of the grid, which an Esri ASCII file gives.
  std::optional<double> rows{};
  std::optional<double> columns{};
};

TableNotes read_notes(const TableText& table, const TableLayout& layout);

}  // namespace pinion::io
