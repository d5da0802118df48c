// The part of a variable that a selection picks, as a variable of its own.
#pragma once

#include <memory>

#include "core/io/variables/variable.hpp"

namespace pinion::io {

/// `slices` has one slice for each axis of `whole`.
std::unique_ptr<Variable> sliced(std::shared_ptr<const Variable> whole, std::vector<Slice> slices);

}  // namespace pinion::io
