#pragma once

#include "core/circuit/value.hpp"

namespace pinion::language {

/// Returns a value's text as `print` and f-strings give it. `spec` is what follows the expression
/// in an f-string's field, such as ":.3f". A field that depends on the run gives its type.
std::string format_value(const Value& value, std::string_view spec = {});

}  // namespace pinion::language
