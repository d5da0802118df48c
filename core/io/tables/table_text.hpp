// Cuts the text of a table into lines, and finds the separator of its cells.
#pragma once

#include <cstdint>
#include <string>

#include "core/io/tables/cells.hpp"

namespace pinion::io {

/// One line of a table, or several if a quoted cell has a line break in it.
struct Line {
  enum Kind : std::uint8_t {
    filled,
    comment,      ///< Its text is what follows the `#` or `%`.
    blank,        ///< It has nothing but spaces.
    empty_cells,  ///< It has nothing but separators and quotes.
  };

  std::string_view text;
  std::size_t number;
  Kind kind = filled;
};

/// A table's lines, which refer to the text that they were made from.
class TableText {
 public:
  /// Throws if the text has nothing in it.
  explicit TableText(std::string_view text);

  const std::vector<Line>& lines() const { return lines_; }
  char separator() const { return separator_; }
  /// Returns a line's cells, without the empty ones at its end.
  Cells cells_of(const Line& line) const {
    return without_empty_end(split_cells(line.text, separator_));
  }

 private:
  std::vector<Line> lines_;
  char separator_;
};

/// Says what is wrong with a cell that is no number. `index` counts the line's cells from 0, and
/// `is_picked` says that the user asked for that column alone.
std::string describe_cell(const Line& line, std::string_view cell, std::size_t index,
                          bool is_picked = false);

}  // namespace pinion::io
