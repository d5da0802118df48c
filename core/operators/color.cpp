#include "core/circuit/building.hpp"
#include "core/operators/registry.hpp"

namespace pinion {

namespace {

Field channel(std::string_view operation, const Field& x, std::int64_t number) {
  detail::expect(x.type().tensor == Shape{3} && !detail::is_complex(x), operation,
                 "a colour field, or real vectors of 3", x);
  return vector_element(x, number);
}

}  // namespace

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

Field color_field(const Operand& red, const Operand& green, const Operand& blue) {
  const FieldType each =
      detail::common_type("color_field", detail::as_fields("color_field", {red, green, blue}));
  if (!each.tensor.empty())
    reject("color_field: each channel must be scalar, but got a {}", to_string(each));
  return color_field(vector_field({red, green, blue}));
}

Field to_vector_field(const Field& x) {
  channel("to_vector_field", x, 0);
  return detail::retyped(x, {x.shape(), {3}});
}

Field red(const Field& x) { return channel("red", x, 0); }
Field green(const Field& x) { return channel("green", x, 1); }
Field blue(const Field& x) { return channel("blue", x, 2); }
Field luminance(const Field& x) {
  return 0.2126 * channel("luminance", x, 0) + 0.7152 * green(x) + 0.0722 * blue(x);
}

void register_color(Registry& registry) {
  registry.begin_family("Colour");
  registry.add("color_field", {Parameter::tensor("x"), {"green", Value{}}, {"blue", Value{}}},
               "A colour field from grey scalars, from vectors (R, G, B), or from three scalar "
               "fields. Each value v "
               "becomes the level `round(255 v)`, saturated.",
               [](const Registry::Call& call) {
                 if (call.get<Value>(1).is_none() && call.get<Value>(2).is_none())
                   return color_field(call.get<Field>(0));
                 return color_field(call.get<Field>(0), call.get<Field>(1), call.get<Field>(2));
               });
  registry.add("to_vector_field", to_vector_field, {"x"},
               "A colour field as vectors (R, G, B) in [0, 1].");
  registry.add("red", red, {"x"}, "The first channel, in [0, 1].");
  registry.add("green", green, {"x"}, "The second channel.");
  registry.add("blue", blue, {"x"}, "The third channel.");
  registry.add("luminance", luminance, {"x"},
               "`0.2126 R + 0.7152 G + 0.0722 B`, the weights of Rec. 709.");
}

}  // namespace pinion
