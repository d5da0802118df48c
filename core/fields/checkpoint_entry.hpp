#pragma once

#include <pinion/checkpoint.hpp>

#include "core/fields/bands.hpp"

namespace pinion {

/// Whether a checkpoint may leave this field's value where it is.
inline bool is_large_state(const FieldInfo& field, Precision precision) {
  return field.role == FieldRole::state && is_banded(field.type, precision);
}

/// Refuses an entry that has no value for its field. Of one that has `read_rows`, it reads a row.
void check_entry(const Checkpoint::Entry& entry);

/// Calls `read_rows`, and refuses what does not fit.
Array read_band(const Checkpoint::Entry& entry, Band band);

}  // namespace pinion
