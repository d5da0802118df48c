// The function `storage` of the model language.
#pragma once

#include <pinion/model.hpp>
#include <set>

#include "core/language/syntax.hpp"
#include "core/operators/registry.hpp"

namespace pinion::language {

bool calls_storage(const Expression& expression);

/// Returns the names whose arrays may get a format, from `given` or from the builtin `storage`.
std::set<std::string> find_stored_names(const Block& file, const StorageFormats& given,
                                        bool has_builtin);

/// Lets each new array that an assignment gives one of these names have a format of its own.
void prepare_for_storage(const Expression& target, const Value& value,
                         const std::set<std::string>& names);

/// Carries out `storage(field, format, scale, offset, rounding)`, and returns the field.
Value choose_storage(const Arguments& arguments, Circuit& circuit);

/// Sets the formats that were given from outside a model. The name of a field that the model has
/// `chosen` a format for means that field, even if the name was local or has been bound again.
void override_storage(const StorageFormats& given, const Fields& chosen, Circuit& circuit);

}  // namespace pinion::language
