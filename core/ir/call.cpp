#include "core/ir/call.hpp"

#include "core/planes.hpp"

namespace pinion::ir {

std::vector<Shape> Call::output_shapes() const {
  std::vector<Shape> shapes;
  for (const FieldType& type : outputs)
    shapes.insert(shapes.end(), plane_count(type), plane_shape(type));
  return shapes;
}

}  // namespace pinion::ir
