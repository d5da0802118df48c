// The types of a node's elements.
#pragma once

#include <cstdint>
#include <pinion/field_type.hpp>
#include <string_view>

namespace pinion::ir {

/// Only `Op::convert` changes a value's type. Memory holds only reals, so a boolean or an integer
/// is computed again wherever it is used.
enum class Type : std::uint8_t {
  boolean,
  /// Exact within ±`max_integer`. Arithmetic that leaves that range has no defined result.
  integer,
  f32,
  f64,
};

/// The host keeps every type in a double, which counts exactly up to here.
constexpr double max_integer = 0x1p53;

/// The type of a circuit's fields while it is being built. Its precision may be chosen later, and
/// `with_precision` then applies it.
constexpr Type field_element = Type::f64;

constexpr bool is_real(Type type) { return type == Type::f32 || type == Type::f64; }
constexpr Type real_type(Precision precision) {
  return precision == Precision::f32 ? Type::f32 : Type::f64;
}

constexpr Precision precision_of(Type real) {
  return real == Type::f32 ? Precision::f32 : Precision::f64;
}

std::string_view name_of(Type type);

/// Returns `value` as `type` holds it. A real is rounded to nearest. An integer is rounded toward
/// zero and saturates, and NaN gives 0. A boolean is 1 for all but zero.
double convert(double value, Type type);

}  // namespace pinion::ir
