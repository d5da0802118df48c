#include "core/fields/checkpoint_entry.hpp"

#include "core/support/messages.hpp"

namespace pinion {

void check_entry(const Checkpoint::Entry& entry) {
  const FieldInfo& field = entry.info;
  if (!entry.read_rows) return expect_array("'" + field.name + "'", field.type, entry.value);
  if (field.role != FieldRole::state || field.type.shape.empty())
    reject("read_rows is for a state with at least one axis, which '{}' is not", field.name);
  read_band(entry, {0, 1});
}

Array read_band(const Checkpoint::Entry& entry, Band band) {
  Array rows = entry.read_rows(band.first, band.rows);
  expect_array("a band of '" + entry.info.name + "'", band.within(entry.info.type), rows);
  return rows;
}

}  // namespace pinion
