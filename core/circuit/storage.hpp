// What the model language needs in order to choose storage formats.
#pragma once

#include <pinion/circuit.hpp>

namespace pinion {

StorageFormat::Kind parse_storage_kind(std::string_view word);
StorageFormat::Rounding parse_rounding(std::string_view word);

/// Returns a constant field as nodes of its own, and any other field as it is. Equal formulas are
/// otherwise one node, so a format for one would round them all.
Field distinct_constant(const Field& x);

/// Whether any node or declaration so far reads the field's formula.
bool is_read(const Field& x);

/// Refuses a copy of a param, a state or a sensor, since its format would become the original's.
void expect_no_declared_values(const Field& x);

}  // namespace pinion
