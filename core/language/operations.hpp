// Applies the language's unary, binary and indexing operators to values.
#pragma once

#include <string_view>
#include <vector>

#include "core/circuit/value.hpp"

namespace pinion::language {

/// Throws an InputError if a list would be too long. Lists are unrolled, so they need a limit.
void check_list_length(double length);

Value binary(std::string_view op, const Value& a, const Value& b, Circuit& circuit);
Value unary(std::string_view op, const Value& x);
Value index(const Value& subject, const std::vector<Subscript>& subscripts);
/// Returns a value's truth by Python's rules. Throws for a field, which has none at build time.
bool is_true(const Value& value);

}  // namespace pinion::language
