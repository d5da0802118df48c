#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace pinion {

/// The lengths of some axes, with the slowest-varying axis first.
using Shape = std::vector<std::int64_t>;

/// Returns the product of the lengths, which is 1 if there are no axes.
std::int64_t element_count(const Shape& shape);

/// The format of every real number in a simulation.
enum class Precision : std::uint8_t { f32, f64 };

/// The kind of number that each component of a field is.
enum class Element : std::uint8_t {
  real,
  complex,
  color,  ///< One of 256 levels in [0, 1]. The field has two axes, and a tensor of R, G and B.
};

/// A grid of 0 to 6 axes, with a scalar, a vector or a matrix at each point.
struct FieldType {
  Shape shape{};
  Shape tensor{};
  Element element = Element::real;

  std::int64_t points() const { return element_count(shape); }
  std::int64_t components() const { return element_count(tensor); }
  /// Returns the shape of this field as an array: the field axes, then the tensor axes.
  Shape array_shape() const;

  bool operator==(const FieldType&) const = default;
};

/// Formats a shape, such as "[64, 64]".
std::string to_string(const Shape& shape);
/// Returns "f32" or "f64".
std::string to_string(Precision precision);
/// Describes a type, such as "scalar field [64, 64]" or "0-D vector [3]".
std::string to_string(const FieldType& type);

}  // namespace pinion
