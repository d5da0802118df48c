// A field's values in memory that Pinion lends to host code.
#pragma once

#include <complex>
#include <cstddef>
#include <cstdint>
#include <pinion/array.hpp>
#include <span>
#include <type_traits>

namespace pinion {

/// How each number lies in host memory. The device converts, so this is also what crosses the bus.
enum class Encoding : std::uint8_t {
  automatic,  ///< `scaled_bytes` for a colour field, and else the circuit's precision.
  f32,
  f64,
  scaled_bytes,  ///< 0 to 255 stand for 0 to 1. Stores round and saturate.
  bytes,         ///< 0 to 255 stand for themselves, except in a colour field. Likewise.
};

/// The C array [field axes..., tensor axes...] of a field, without padding. It owns nothing.
class ConstView {
 public:
  /// `encoding` must not be `automatic`.
  ConstView(FieldType type, Encoding encoding, const std::byte* data);

  const FieldType& type() const { return type_; }
  Encoding encoding() const { return encoding_; }
  /// The number of elements: points times components.
  std::size_t size() const { return size_; }
  std::span<const std::byte> bytes() const;

  /// The elements as they lie. `T` is float, double, a std::complex of either, or std::uint8_t.
  /// Any other than the view holds is an error.
  template <class T>
  std::span<const T> values() const {
    expect(sizeof(T), std::is_class_v<T>);
    return {reinterpret_cast<const T*>(data_), size_};
  }

  /// The value of a real element, in any encoding.
  double operator[](std::size_t position) const;
  /// A copy that outlives the view.
  Array to_array() const;

 private:
  void expect(std::size_t element_bytes, bool is_complex) const;

  FieldType type_;
  Encoding encoding_;
  std::size_t size_;
  const std::byte* data_;
};

/// A view that can be written.
class View : public ConstView {
 public:
  View(FieldType type, Encoding encoding, std::byte* data)
      : ConstView(std::move(type), encoding, data), data_(data) {}

  std::span<std::byte> bytes() const { return {data_, ConstView::bytes().size()}; }
  template <class T>
  std::span<T> values() const {
    return {reinterpret_cast<T*>(data_), ConstView::values<T>().size()};
  }

  /// Stores a real element, in any encoding.
  void set(std::size_t position, double value) const;
  /// Stores every element, from an array of the field's shape.
  void assign(const Array& array) const;

 private:
  std::byte* data_;
};

}  // namespace pinion
