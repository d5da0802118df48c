#include "core/fields/checkpoint_entry.hpp"

#include "core/support/messages.hpp"

namespace pinion {

void check_entry(const Checkpoint::Entry& entry) {
  const FieldInfo& field = entry.info;
  if (!entry.read_rows) return expect_array("'" + field.name + "'", field.type, entry.value);
  if (field.role != FieldRole::state || field.type.shape.empty())
    reject("read_rows is for a state with at least one axis, which '{}' is not", field.name);
  read_box(entry, Box::cell(Shape(field.type.shape.size())));
}

Array read_box(const Checkpoint::Entry& entry, const Box& box) {
  if (const auto* by_boxes = entry.read_rows.target<RowsByBoxes>();
      by_boxes != nullptr && by_boxes->shape == entry.info.type.shape)
    return by_boxes->read(box);
  FieldType band = entry.info.type;
  band.shape[0] = box.counts[0];
  Array rows = entry.read_rows(box.first[0], box.counts[0]);
  expect_array("a band of '" + entry.info.name + "'", band, rows);
  if (box.counts == band.shape) return rows;
  Box in_rows = box.with_axes(band.tensor);
  in_rows.first[0] = 0;
  return values_in(in_rows, rows);
}

}  // namespace pinion
