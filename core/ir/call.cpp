#include "core/ir/call.hpp"

#include "core/fields/planes.hpp"

namespace pinion::ir {

std::vector<Shape> Call::output_shapes() const {
  std::vector<Shape> shapes;
  for (const FieldType& type : outputs)
    shapes.insert(shapes.end(), plane_count(type), plane_shape(type));
  return shapes;
}

const Computation* Call::body() const {
  if (const auto* sweep = std::get_if<Sweep>(&what)) return sweep->body.get();
  return loop() != nullptr ? loop()->body.get() : nullptr;
}

bool is_smooth(std::int64_t n) {
  for (const std::int64_t factor : {2, 3, 5, 7}) {
    while (n % factor == 0) n /= factor;
  }
  return n == 1;
}

}  // namespace pinion::ir
