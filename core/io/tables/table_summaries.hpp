// Finds the rows of a table that sum up the others, such as totals and averages.
#pragma once

#include "core/io/tables/table_layout.hpp"

namespace pinion::io {

/// Refuses a table that has such a row.
void check_for_summaries(const TableText& table, const TableLayout& layout);

}  // namespace pinion::io
