#include "core/ir/type.hpp"

#include <algorithm>
#include <array>
#include <cmath>

namespace pinion::ir {

std::string_view name_of(Type type) {
  constexpr std::array names{"bool", "integer", "f32", "f64"};
  return names.at(static_cast<std::size_t>(type));
}

double convert(double value, Type type) {
  if (type == Type::f32) return static_cast<float>(value);
  if (type == Type::f64) return value;
  if (type == Type::boolean) return value != 0 ? 1 : 0;
  if (std::isnan(value)) return 0;
  return static_cast<double>(
      static_cast<std::int64_t>(std::clamp(value, -max_integer, max_integer)));
}

}  // namespace pinion::ir
