#pragma once

#include <map>
#include <string>

#include "core/operators/registry.hpp"

namespace pinion::language {

/// The names that every model starts with: the operators, and a few of Python's.
/// `context` must outlive them.
std::map<std::string, Value> builtins(const CallContext& context);

}  // namespace pinion::language
