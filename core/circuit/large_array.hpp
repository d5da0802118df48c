// Constant fields whose values stay in a file, from which each device gets its own part.
#pragma once

#include <pinion/circuit.hpp>

#include "core/fields/box.hpp"

namespace pinion::detail {

struct LargeArray {
  Shape shape;
  bool is_complex;
  /// Any thread may call it.
  BoxReader read;
};

/// Works like `Circuit::field`, but reads nothing yet, unless the tensor is packed.
Field field_of(Circuit& circuit, const LargeArray& values, int tensor_axes);

}  // namespace pinion::detail
