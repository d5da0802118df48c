// Formats numbers as CSV.
#pragma once

#include <pinion/view.hpp>
#include <string>

namespace pinion::io {

/// Formats values in lines of `columns` cells, with no newline after the last line. Each has the
/// fewest digits that read back as the same value, and a complex one is written as in Python. The
/// view must hold floats.
std::string to_csv(const ConstView& values, std::size_t columns);

/// Returns the header cells for a field's elements: "u[0][0],u[0][1],...".
std::string csv_names(const std::string& name, const Shape& shape);

}  // namespace pinion::io
