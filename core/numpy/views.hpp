// The functions whose result shares its memory with their argument, in a model.
#pragma once

#include "core/circuit/value.hpp"

namespace pinion::np {

/// Returns `array[indices]`, which is a view unless the index has arrays or picks one number.
Value indexed(const Value& array, const Indices& indices);

}  // namespace pinion::np
