#include "core/operators/building.hpp"
#include "core/operators/registry.hpp"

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

Field real_part(const Field& x) { return part_of(x, 0); }

Field imaginary_part(const Field& x) {
  if (detail::is_complex(x)) return part_of(x, 1);
  return detail::broadcast(detail::as_field(0.0, detail::Access::data(x)),
                           {x.shape(), x.type().tensor});
}

void register_complex(Registry& registry) {
  registry.begin_family("Complex");
  registry.add("complex", complex, {"real", {"imaginary", 0.0}}, "`real + 1j * imaginary`.");
  registry.add("real_part", real_part, {"x"}, "The real part.");
  registry.add("imaginary_part", imaginary_part, {"x"}, "The imaginary part; 0 for a real field.");
}

}  // namespace pinion
