// Splits a line of a text table into cells, and parses the numbers in them.
#pragma once

#include <complex>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace pinion::io {

using Cells = std::vector<std::string_view>;

/// Returns a line's cells without their quotes and outer spaces. A space as the separator stands
/// for any run of spaces and tabs.
Cells split_cells(std::string_view line, char separator);
Cells without_empty_end(Cells cells);

inline bool is_digit(char c) { return c >= '0' && c <= '9'; }

struct Number {
  std::complex<double> value;
  bool is_complex = false;
};

/// Parses a number as Python, MATLAB or Fortran write it, with a decimal point or comma: "1.5e3",
/// "NaN", "1-2i". Returns nothing for any other text.
std::optional<Number> parse_number(std::string_view cell);

inline bool is_number(std::string_view cell) { return parse_number(cell).has_value(); }

/// Returns the real number in one of a row's cells, if the row has one there.
std::optional<double> real_in(const Cells& cells, std::size_t index);

/// Whether numbers rise in steps of about the same size.
bool rises_evenly(const std::vector<double>& numbers);

/// Whether a cell is an error such as "#DIV/0!", in any language.
bool is_spreadsheet_error(std::string_view cell);

/// Whether a cell is text that programs and people write in place of a missing number.
bool marks_no_data(std::string_view cell);

/// Whether a cell is a number, or looks like a mistyped one.
bool resembles_number(std::string_view cell);

/// Whether a cell's comma or point could be a thousands separator, as in "12,345".
bool could_be_grouped(std::string_view cell, char mark);

/// Returns a text that labels of one series share, such as "S1" and "S20", two dates, or "Jan" and
/// "Feb". It is empty for other words.
std::string pattern_of(std::string_view label);

}  // namespace pinion::io
