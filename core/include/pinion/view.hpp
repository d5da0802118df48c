// Views of a field's values, in memory that Pinion lends to host code.
#pragma once

#include <complex>
#include <cstddef>
#include <cstdint>
#include <pinion/array.hpp>
#include <span>
#include <type_traits>

namespace pinion {

/// How each number is stored in host memory. The device does the conversion, so this is also the
/// format that crosses the bus.
enum class Encoding : std::uint8_t {
  automatic,  ///< `scaled_bytes` for a colour field, and else the circuit's precision.
  f32,
  f64,
  scaled_bytes,  ///< 0 to 255 stand for 0 to 1. Stores round and saturate.
  bytes,         ///< Like `scaled_bytes`, but 0 to 255 are not scaled, except in a colour field.
};

/// A read-only view of a field as the C array [field axes..., tensor axes...], without padding. It
/// does not own the memory.
class ConstView {
 public:
  /// `encoding` must not be `automatic`.
  ConstView(FieldType type, Encoding encoding, const std::byte* data);

  const FieldType& type() const { return type_; }
  Encoding encoding() const { return encoding_; }
  /// Returns the number of elements, which is points times components.
  std::size_t size() const { return size_; }
  std::span<const std::byte> bytes() const;

  /// Returns the elements as they are stored. `T` is float, double, a std::complex of either, or
  /// std::uint8_t. Throws if `T` is not the type that the view holds.
  template <class T>
  std::span<const T> values() const {
    expect(sizeof(T), std::is_class_v<T>);
    return {reinterpret_cast<const T*>(data_), size_};
  }

  /// Returns the value of a real element, decoded from any encoding.
  double operator[](std::size_t position) const;
  /// Returns a copy that can outlive the view.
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
