// Checks and reads the entries of a checkpoint, including those that are read in bands.
#pragma once

#include <pinion/checkpoint.hpp>

#include "core/fields/bands.hpp"

namespace pinion {

/// Returns whether a checkpoint may give this field through `read_rows`, instead of as a copy.
inline bool is_large_state(const FieldInfo& field, Precision precision) {
  return field.role == FieldRole::state && is_banded(field.type, precision);
}

/// Throws an InputError unless the entry has a value that fits its field. If the entry has
/// `read_rows`, one row is read to check it.
void check_entry(const Checkpoint::Entry& entry);

/// Calls `read_rows`, and throws an InputError if the result does not fit the band.
Array read_band(const Checkpoint::Entry& entry, Band band);

}  // namespace pinion
