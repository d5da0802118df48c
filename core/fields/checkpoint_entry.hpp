// Checks and reads the entries of a checkpoint, including those that are read in parts.
#pragma once

#include <pinion/checkpoint.hpp>

#include "core/fields/box.hpp"

namespace pinion {

/// Returns whether a checkpoint may give this field through `read_rows`, instead of as a copy.
inline bool is_large_state(const FieldInfo& field, Precision precision) {
  return field.role == FieldRole::state && is_large(field.type, precision);
}

/// A `read_rows` through which `read_box` can read less than a row, which may itself be too large.
struct RowsByBoxes {
  Shape shape;
  BoxReader read;

  Array operator()(std::int64_t first, std::int64_t count) const {
    return read(Band{first, count}.within(shape));
  }
};

/// Throws an InputError unless the entry has a value that fits its field. If the entry has
/// `read_rows`, one point is read to check it.
void check_entry(const Checkpoint::Entry& entry);

/// Returns a box of an entry that has `read_rows`. Throws an InputError if what that gives does not
/// fit.
Array read_box(const Checkpoint::Entry& entry, const Box& box);

}  // namespace pinion
