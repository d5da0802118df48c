// What the language's operators do to values.
#pragma once

#include <string_view>
#include <vector>

#include "core/circuit/value.hpp"

namespace pinion::language {

/// Lists are unrolled, so their length is bounded.
void check_list_length(double length);

Value binary(std::string_view mark, const Value& a, const Value& b, Circuit& circuit);
Value unary(std::string_view mark, const Value& x);
Value index(const Value& subject, const std::vector<Subscript>& subscripts);
/// Python's truth. A field has none at build time.
bool is_true(const Value& value);

}  // namespace pinion::language
