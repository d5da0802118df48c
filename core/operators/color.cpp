#include "core/operators/building.hpp"
#include "core/operators/registry.hpp"

namespace pinion {

Field color_field(const Field& x) {
  detail::expect_real("color_field", x);
  const FieldType levels{x.shape(), {3}};
  if (x.shape().size() != 2 || !detail::broadcasts_to(x.type(), levels)) {
    reject("color_field: needs 2 axes, and scalars or vectors of 3, but got a {}",
           to_string(x.type()));
  }
  if (x.type().element == Element::color) return x;
  const Field rounded = round(255 * fmin(fmax(x, 0.0), 1.0)) / 255;
  return detail::retyped(detail::broadcast(rounded, levels), {x.shape(), {3}, Element::color});
}

void register_color(Registry& registry) {
  registry.begin_family("Colour");
  registry.add("color_field", color_field, {"x"},
               "A colour field from a grey scalar field or a vector field (R, G, B). Each value v "
               "becomes the level `round(255 v)`, saturated.");
}

}  // namespace pinion
