// Numbers as CSV.
#pragma once

#include <pinion/view.hpp>
#include <string>

namespace pinion::io {

/// The shortest digits that read back as the same values, in lines of `columns`, with no newline
/// after the last. A complex value is written as in Python. The view must hold floats.
std::string to_csv(const ConstView& values, std::size_t columns);

/// "u[0][0],u[0][1],..."
std::string csv_names(const std::string& name, const Shape& shape);

}  // namespace pinion::io
