// The cells of one line of a table, and the numbers in them.
#pragma once

#include <complex>
#include <optional>
#include <string_view>
#include <vector>

namespace pinion::io {

using Cells = std::vector<std::string_view>;

/// Without their quotes and outer spaces, and without empty ones at the end. A space as the
/// separator stands for any run of spaces and tabs.
Cells split_cells(std::string_view line, char separator);

struct Number {
  std::complex<double> value;
  bool is_complex = false;
};

/// With a decimal point or comma, as Python, MATLAB or Fortran write it: "1.5e3", "NaN", "1-2i".
std::optional<Number> parse_number(std::string_view cell);

/// Whether a cell is a number, or one with a slip in it.
bool resembles_number(std::string_view cell);

/// Whether its comma stands where one between thousands would: "12,345".
bool could_be_grouped(std::string_view cell);

}  // namespace pinion::io
