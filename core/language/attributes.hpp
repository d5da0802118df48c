// What follows a dot: the members of `np`, and the methods of arrays, lists and dicts.
#pragma once

#include "core/language/journal.hpp"

namespace pinion::language {

/// Returns the module `np`, which must not outlive the circuit or the journal.
Value numpy_module(Circuit& circuit, Journal& journal);

/// Returns `subject.name`.
Value attribute(const Value& subject, const std::string& name, Circuit& circuit, Journal& journal);

}  // namespace pinion::language
