#pragma once

#include <map>
#include <string>

#include "core/operators/registry.hpp"

namespace pinion::language {

/// Returns the names that every model starts with: the operators, and a few of Python's built-ins.
/// `context` must outlive the result.
std::map<std::string, Value> builtins(const CallContext& context);

}  // namespace pinion::language
