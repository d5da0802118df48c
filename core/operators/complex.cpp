#include <cmath>

#include "core/operators/registry.hpp"
#include "core/operators/scaling.hpp"

namespace pinion {
namespace {

using detail::planes_of;

Field part_of(const Field& z, std::size_t part) {
  const FieldType type{z.shape(), z.type().tensor};
  return detail::make_field(
      z, type, [&](std::size_t plane) { return planes_of(z)[part * plane_count(type) + plane]; });
}

}  // namespace

Field complex(const Operand& real, const Operand& imaginary) {
  std::vector<Field> parts = detail::as_fields("complex", {real, imaginary});
  for (const Field& part : parts) detail::expect_real("complex", part);
  const FieldType each = detail::common_type("complex", parts);
  for (Field& part : parts) part = detail::broadcast(part, each);
  const std::size_t count = plane_count(each);
  return detail::make_field(
      parts[0], {each.shape, each.tensor, Element::complex},
      [&](std::size_t plane) { return planes_of(parts[plane / count])[plane % count]; });
}

Field real_part(const Field& x) { return detail::typed_like(x, part_of(x, 0)); }

Field imaginary_part(const Field& x) {
  if (detail::is_complex(x)) return part_of(x, 1);
  return detail::broadcast(detail::as_field(0.0, detail::Access::data(x)),
                           {x.shape(), x.type().tensor});
}

Field polar_complex(const Operand& magnitude, const Operand& phase) {
  const std::vector<Field> parts = detail::as_fields("polar_complex", {magnitude, phase});
  for (const Field& part : parts) detail::expect_real("polar_complex", part);
  detail::common_type("polar_complex", parts);
  return complex(parts[0] * cos(parts[1]), detail::weighted(sin(parts[1]), parts[0]));
}

Field magnitude(const Field& x) {
  if (!detail::is_complex(x)) return abs(x);
  const Field size = detail::larger_part(x);
  const detail::Scale scale(size);
  const Field z = x * scale.factor;
  const Field square = sq(real_part(z)) + sq(imaginary_part(z));
  // The root has no derivative at 0, where the magnitude's gradient is taken to be 0.
  return where(size == INFINITY, size, where(square == 0, 0.0, sqrt(square)) * scale.inverse);
}

// Adding 0 turns -0 into 0, which keeps -π out of the range.
Field phase(const Field& x) { return atan2(imaginary_part(x) + 0.0, real_part(x)); }

Field conjugate(const Field& x) { return complex(real_part(x), -imaginary_part(x)); }

void register_complex(Registry& registry) {
  registry.begin_family("Complex", true);
  registry.add("complex", complex, {"real", {"imaginary", 0.0}}, "`real + 1j * imaginary`.");
  registry.add("real_part", real_part, {"x"}, "The real part.");
  registry.add("imaginary_part", imaginary_part, {"x"}, "The imaginary part; 0 for a real field.");
  registry.add("polar_complex", polar_complex, {"magnitude", "phase"},
               "`magnitude * exp(1j * phase)`.");
  registry.add("magnitude", magnitude, {"x"}, "`sqrt(re² + im²)`, of each component.");
  registry.add("phase", phase, {"x"}, "The angle, in (-π, π].");
  registry.add("conjugate", conjugate, {"x"}, "`re - 1j * im`.");
}

}  // namespace pinion
