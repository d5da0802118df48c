#include "core/ir/table_values.hpp"

namespace pinion::ir {

Numbers TableValues::in_box(const Shape& shape, const Box& box) const {
  if (read_ && shape == shape_) return read_(box).to_vector();
  if (read_) return TableValues(all(shape_)).in_box(shape, box);
  if (box.counts == shape) return numbers_;
  Numbers part;
  part.reserve(element_count(box.counts));
  for_each_run_of_box(shape, box.first, box.counts,
                      [&](std::int64_t, std::int64_t in_whole, std::int64_t count) {
                        const auto run = numbers_.begin() + in_whole;
                        part.insert(part.end(), run, run + count);
                      });
  return part;
}

}  // namespace pinion::ir
