// Reads and writes numbers in host memory, in each `Encoding`.
#pragma once

#include <algorithm>
#include <cmath>
#include <pinion/view.hpp>

#include "core/support/arithmetic.hpp"

namespace pinion {

constexpr Encoding encoding_of(Precision precision) {
  return precision == Precision::f32 ? Encoding::f32 : Encoding::f64;
}

/// Returns the concrete encoding that `encoding` means for a field in a circuit of this precision.
/// The result is never `automatic`.
inline Encoding resolved(Encoding encoding, const FieldType& type, Precision precision) {
  const bool is_float = encoding == Encoding::f32 || encoding == Encoding::f64;
  if (type.element == Element::color && !is_float) return Encoding::scaled_bytes;
  if (encoding != Encoding::automatic) return encoding;
  return encoding_of(precision);
}

constexpr bool is_bytes(Encoding encoding) { return encoding >= Encoding::scaled_bytes; }

/// Returns the number of reals in one element.
constexpr std::size_t parts_of(Element element) { return element == Element::complex ? 2 : 1; }

inline std::size_t encoded_bytes(const FieldType& type, Encoding encoding) {
  const std::size_t each = is_bytes(encoding) ? 1 : (encoding == Encoding::f32 ? 4 : 8);
  return each * parts_of(type.element) * type.points() * type.components();
}

/// Converts to a byte, rounding ties to even and saturating. NaN gives 0.
template <class Real>
std::uint8_t to_byte(Real value) {
  return static_cast<std::uint8_t>(value > 0 ? std::nearbyint(std::min<Real>(value, 255)) : 0);
}

/// Calls `visit(decode)`, where `decode(i)` is the i-th real of the view. Like the device, it works
/// in the precision of `Real`.
template <class Real, class Visit>
void with_decoder(const ConstView& view, const Visit& visit) {
  const auto from = [&]<class T>(T /*stored*/, Real scale) {
    const auto* data = reinterpret_cast<const T*>(view.bytes().data());
    visit([=](std::size_t i) { return static_cast<Real>(data[i]) / scale; });
  };
  if (view.encoding() == Encoding::f32) return from(float{}, 1);
  if (view.encoding() == Encoding::f64) return from(double{}, 1);
  from(std::uint8_t{}, view.encoding() == Encoding::bytes ? 1 : 255);
}

/// Calls `visit(encode)`, where `encode(i, value)` stores the i-th real of the view.
template <class Visit>
void with_encoder(const View& view, const Visit& visit) {
  const auto to = [&]<class T>(T* data) {
    visit([=](std::size_t i, auto value) { data[i] = static_cast<T>(value); });
  };
  std::byte* data = view.bytes().data();
  if (view.encoding() == Encoding::f32) return to(reinterpret_cast<float*>(data));
  if (view.encoding() == Encoding::f64) return to(reinterpret_cast<double*>(data));
  const int scale = view.encoding() == Encoding::bytes ? 1 : 255;
  visit([=](std::size_t i, auto value) { data[i] = std::byte{to_byte(scale * value)}; });
}

/// Throws an InputError if the array does not fit the field. The message calls the field `subject`.
void expect_array(const std::string& subject, const FieldType& type, const Array& array);

/// Returns a view of an array as a field. The array and the field must both be real or both
/// complex.
ConstView view_of(const Array& array, const FieldType& type);
View view_of(Array& array, const FieldType& type);

}  // namespace pinion
