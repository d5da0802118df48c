// Arrays whose first index varies fastest in the file, as MATLAB and Fortran store them.
#pragma once

#include <memory>

#include "core/io/variables/variable.hpp"

namespace pinion::io {

/// Returns a variable that has the axes of `stored` in the opposite order.
std::unique_ptr<Variable> column_major(std::unique_ptr<Variable> stored, Origin origin);

}  // namespace pinion::io
