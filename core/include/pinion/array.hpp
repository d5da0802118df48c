#pragma once

#include <cstddef>
#include <pinion/error.hpp>
#include <pinion/field_type.hpp>
#include <span>
#include <variant>
#include <vector>

namespace pinion {

/// Numbers on the host, in C order. A field's array is indexed [field axes..., tensor axes...].
class Array {
 public:
  /// A single number, with no axes.
  Array(double value = 0);  // NOLINT(google-explicit-constructor)
  Array(Shape shape, std::vector<double> values);
  static Array from_floats(Shape shape, std::vector<float> values);
  static Array zeros(Shape shape, Precision precision);

  const Shape& shape() const { return shape_; }
  Precision precision() const { return values_.index() == 0 ? Precision::f32 : Precision::f64; }
  std::size_t size() const;

  /// The element at a position in C order.
  double operator[](std::size_t position) const;
  void set(std::size_t position, double value);
  /// The only element. Throws if there are more.
  double scalar() const;
  std::vector<double> to_vector() const;

  /// The elements without a copy. `T` is float for f32 and double for f64.
  template <class T>
  std::span<const T> values() const {
    if (const auto* stored = std::get_if<std::vector<T>>(&values_)) return *stored;
    throw InputError("this array holds " + to_string(precision()) + " values");
  }
  std::span<const std::byte> bytes() const;
  std::span<std::byte> bytes();

  /// Equal shapes, precisions and bits.
  bool operator==(const Array& other) const;

 private:
  void check_size() const;

  Shape shape_;
  std::variant<std::vector<float>, std::vector<double>> values_;
};

}  // namespace pinion
