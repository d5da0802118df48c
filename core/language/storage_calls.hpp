// The function `storage` of the model language.
#pragma once

#include <set>

#include "core/language/syntax.hpp"
#include "core/operators/registry.hpp"

namespace pinion::language {

bool calls_storage(const Expression& expression);

/// Returns the names that a file passes to `storage`, unless it has a `storage` of its own.
std::set<std::string> find_stored_names(const Block& file);

/// Lets each new array that an assignment gives one of these names have a format of its own.
void prepare_for_storage(const Expression& target, const Value& value,
                         const std::set<std::string>& names);

/// Carries out `storage(field, format, scale, offset, rounding)`, and returns the field.
Value choose_storage(const Arguments& arguments, Circuit& circuit);

}  // namespace pinion::language
