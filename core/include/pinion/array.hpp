#pragma once

#include <complex>
#include <cstddef>
#include <pinion/error.hpp>
#include <pinion/field_type.hpp>
#include <span>
#include <type_traits>
#include <variant>
#include <vector>

namespace pinion {

/// An array of numbers on the host, in C order. A field's array is indexed [field axes..., tensor
/// axes...].
class Array {
 public:
  /// Makes an array with no axes, which holds a single number.
  Array(double value = 0);  // NOLINT(google-explicit-constructor)
  Array(Shape shape, std::vector<double> values);
  static Array from_floats(Shape shape, std::vector<float> values);
  static Array from_complex(Shape shape, const std::vector<std::complex<double>>& values);
  /// Makes an array of zeros. `Element::color` gives a real array.
  static Array zeros(Shape shape, Precision precision, Element element = Element::real);

  const Shape& shape() const { return shape_; }
  Precision precision() const { return reals_.index() == 0 ? Precision::f32 : Precision::f64; }
  bool is_complex() const { return is_complex_; }
  std::size_t size() const;

  /// Returns the element at a position in C order. Throws if the array is complex.
  double operator[](std::size_t position) const;
  /// Returns the element at a position in C order, from a real or a complex array.
  std::complex<double> complex_at(std::size_t position) const;
  void set(std::size_t position, std::complex<double> value);
  /// Returns the only element. Throws unless there is exactly one.
  double scalar() const;
  /// Returns every real number. A complex element gives its real part, then its imaginary part.
  std::vector<double> to_vector() const;
  Array to_complex() const;

  /// Returns the elements without copying them. `T` must be float for f32 and double for f64, or a
  /// std::complex of that for a complex array.
  template <class T>
  std::span<const T> values() const {
    expect(sizeof(T), std::is_class_v<T>);
    return {reinterpret_cast<const T*>(bytes().data()), size()};
  }
  std::span<const std::byte> bytes() const;
  std::span<std::byte> bytes();

  /// Arrays are equal if they have the same shape, the same type of number and the same bits.
  bool operator==(const Array& other) const;

 private:
  void check_size() const;
  void expect(std::size_t element_bytes, bool is_complex) const;
  double real_at(std::size_t position) const;

  Shape shape_;
  std::variant<std::vector<float>, std::vector<double>> reals_;
  bool is_complex_ = false;
};

}  // namespace pinion
