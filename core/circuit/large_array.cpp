#include "core/circuit/large_array.hpp"

#include "core/circuit/circuit_data.hpp"
#include "core/fields/planes.hpp"

namespace pinion::detail {

Field field_of(Circuit& circuit, const LargeArray& values, int tensor_axes) {
  const FieldType type = type_of_array(values.shape, values.is_complex, tensor_axes);
  if (is_packed(type)) return circuit.field(values.read(Box::whole(values.shape)), tensor_axes);
  const std::shared_ptr<CircuitData>& data = Access::data(circuit);
  ir::NodeIds planes;
  for (std::size_t plane = 0; plane < plane_count(type); ++plane) {
    const auto read = [type, plane, read = values.read](const Box& points) {
      Array part = read(points.with_axes(type.tensor));
      if (plane_count(type) == 1 && type.tensor.empty()) return part;
      return std::move(
          split_planes(part, {points.counts, type.tensor, type.element}, part.precision())[plane]);
    };
    planes.push_back(data->graph.table(std::make_shared<const ir::TableValues>(type.shape, read),
                                       ir::field_element, type.shape));
  }
  return Access::field(data, type, std::move(planes));
}

}  // namespace pinion::detail
