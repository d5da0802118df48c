// Applies the language's unary, binary and indexing operators to values.
#pragma once

#include <string_view>
#include <tuple>
#include <vector>

#include "core/language/journal.hpp"

namespace pinion::language {

/// Throws an InputError if a list would be too long. Lists are unrolled, so they need a limit.
void check_list_length(double length);

using FieldOperator = Field (*)(const Operand&, const Operand&);
/// Returns what a binary operator such as "+" does to fields.
FieldOperator field_operator(std::string_view op);
Value binary(std::string_view op, const Value& a, const Value& b, Circuit& circuit);
Value unary(std::string_view op, const Value& x);
/// Makes a result follow NumPy's rules for `+=` and for lists, if an operand does.
void inherit_numpy(const Value& result, const Value& operand);

/// Returns a value's truth by Python's rules: a number, or a 0-D field if only the run can tell.
Value truth_of(const Value& value);
/// Does the same, but refuses a value that is not known at build time.
bool is_true(const Value& value);

// The rest is in containers.cpp.

Value index(const Value& subject, const Value& key, Circuit& circuit);
/// Carries out `container[key] = item`.
void set_item(const Value& container, const Value& key, const Value& item, Journal& journal);
/// Returns what a `for` over a value goes through, as a list. `user` names the one who asks.
Value iterated(const Value& value, std::string_view user);
/// Returns a dict from pairs of a key and a value.
Value dict_of(const Value::List& entries);
/// Returns the first number, the count and the step of a `range`. The first two may be 0-D fields.
std::tuple<Value, Value, std::int64_t> range_of(const Arguments& arguments, Circuit& circuit);

}  // namespace pinion::language
