#pragma once

#include <map>
#include <string>

#include "core/language/journal.hpp"
#include "core/operators/registry.hpp"

namespace pinion::language {

/// Returns the names that every model starts with: the operators, `np`, and a few of Python's
/// built-ins. Both arguments must outlive the result.
std::map<std::string, Value> builtins(const CallContext& context, Journal& journal);

}  // namespace pinion::language
