#include "core/fields/number_format.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstring>

#include "core/support/messages.hpp"

namespace pinion {
namespace {

/// Returns the bits of a float that rounds to 16 bits as `number` itself does. Its last bit is set
/// if any bit was dropped, so that a number near a tie does not become the tie.
std::uint32_t rounded_to_odd(double number) {
  constexpr std::uint64_t dropped = (1 << 29) - 1;
  const auto bits = std::bit_cast<std::uint64_t>(number);
  const auto kept = std::bit_cast<double>((bits | ((bits & dropped) + dropped)) & ~dropped);
  return std::bit_cast<std::uint32_t>(static_cast<float>(kept));
}

/// Drops the last bits of a number. A tie goes to the even result.
std::uint32_t without_last_bits(std::uint32_t number, int count) {
  return (number + (1U << (count - 1)) - 1 + (number >> count & 1)) >> count;
}

std::uint16_t f16_code(std::uint32_t float_bits) {
  const std::uint32_t sign = float_bits >> 16 & 0x8000;
  const auto size = std::bit_cast<float>(float_bits & 0x7fffffff);
  if (!(size < 65520)) return sign | (std::isnan(size) ? 0x7e00 : 0x7c00);
  // Floats from 0.5 on are 2⁻²⁴ apart, as the subnormal numbers of f16 are.
  if (size < 0x1p-14F) return sign | (std::bit_cast<std::uint32_t>(size + 0.5F) & 0x7ff);
  return sign | without_last_bits(std::bit_cast<std::uint32_t>(size * 0x1p-112F), 13);
}

std::uint16_t largest_code(NumberFormat::Kind kind) {
  constexpr std::array<std::uint16_t, 5> codes{0, 0x7bff, 0x7f7f, 0xffff, 0xff};
  return codes.at(kind);
}

template <class Real, class Stored, class Convert>
std::vector<std::byte> converted_bytes(const Array& values, const Convert& convert) {
  std::vector<std::byte> bytes(values.size() * sizeof(Stored));
  std::ranges::transform(values.values<Real>(), reinterpret_cast<Stored*>(bytes.data()),
                         [&](Real value) { return static_cast<Stored>(convert(value)); });
  return bytes;
}

template <class Real>
std::vector<std::byte> encode_reals(const Array& values, const NumberFormat& format) {
  const Codec codec(format, values.precision());
  if (format.is_checked)
    return converted_bytes<Real, Real>(values, [&](Real value) { return codec.round(value); });
  const auto code_of = [&](Real value) { return codec.encode(value); };
  return format.kind == NumberFormat::u8 ? converted_bytes<Real, std::uint8_t>(values, code_of)
                                         : converted_bytes<Real, std::uint16_t>(values, code_of);
}

template <class Real, class Code>
void decode_codes(std::span<const std::byte> codes, const Codec& codec, std::byte* into) {
  const auto* first = reinterpret_cast<const Code*>(codes.data());
  std::transform(first, first + codes.size() / sizeof(Code), reinterpret_cast<Real*>(into),
                 [&](Code code) { return static_cast<Real>(codec.decode(code)); });
}

template <class Real>
std::pair<double, double> inverse_of(Real scale) {
  Real inverse = 1 / scale;
  if (std::fma(inverse, scale, Real{-1}) > 0) inverse = std::nextafter(inverse, Real{0});
  return {inverse, std::fma(-inverse, scale, Real{1}) / scale};
}

}  // namespace

float f16_number(std::uint16_t code) {
  const std::uint32_t size_bits = code & 0x7fff;
  float size = size_bits < 0x400 ? static_cast<float>(size_bits) * 0x1p-24F
                                 : std::bit_cast<float>(size_bits << 13) * 0x1p112F;
  if (size_bits >= 0x7c00) size = size_bits == 0x7c00 ? INFINITY : NAN;
  return code == size_bits ? size : -size;
}

std::string_view name_of(NumberFormat::Kind kind) {
  constexpr std::array names{"full", "f16", "bf16", "u16", "u8"};
  return names.at(kind);
}

std::string to_string(const NumberFormat& format) {
  std::string text(name_of(format.kind));
  if (format.scale != 1) text += fmt::format(", scale {}", format.scale);
  if (format.offset != 0) text += fmt::format(", offset {}", format.offset);
  return format.is_checked ? text + ", checked" : text;
}

std::pair<double, double> range_of(const NumberFormat& format) {
  const Codec codec(format, Precision::f64);
  const std::uint16_t largest = largest_code(format.kind);
  return {codec.decode(format.saturates() ? 0 : largest | 0x8000), codec.decode(largest)};
}

Scaling::Scaling(const NumberFormat& format, Precision precision)
    : scale(precision == Precision::f32 ? static_cast<float>(format.scale) : format.scale),
      offset(precision == Precision::f32 ? static_cast<float>(format.offset) : format.offset) {
  std::tie(inverse, inverse_rest) =
      precision == Precision::f32 ? inverse_of(static_cast<float>(scale)) : inverse_of(scale);
}

double Codec::in_precision(double value) const {
  return precision_ == Precision::f32 ? static_cast<float>(value) : value;
}

double Codec::scaled(double value) const {
  if (scaling_.offset != 0) value = in_precision(value - scaling_.offset);
  return in_precision(value * scaling_.scale);
}

double Codec::unscaled(double number) const {
  double value = in_precision(number * scaling_.inverse);
  if (scaling_.inverse_rest != 0) {
    const double rest = in_precision(number * scaling_.inverse_rest);
    value = precision_ == Precision::f64
                ? std::fma(number, scaling_.inverse, rest)
                : std::fma(static_cast<float>(number), static_cast<float>(scaling_.inverse),
                           static_cast<float>(rest));
  }
  return scaling_.offset != 0 ? in_precision(value + scaling_.offset) : value;
}

std::uint16_t Codec::encode(double value) const {
  const double number = scaled(value);
  if (format_.saturates()) {
    const double largest = largest_code(format_.kind);
    return static_cast<std::uint16_t>(number > 0 ? std::nearbyint(std::min(number, largest)) : 0);
  }
  const std::uint32_t bits = rounded_to_odd(number);
  if (format_.kind == NumberFormat::f16) return f16_code(bits);
  return std::isnan(number) ? 0x7fc0 : without_last_bits(bits, 16);
}

double Codec::decode(std::uint16_t code) const {
  if (format_.saturates()) return unscaled(code);
  return unscaled(format_.kind == NumberFormat::f16
                      ? f16_number(code)
                      : std::bit_cast<float>(std::uint32_t{code} << 16));
}

double Codec::round(double value) const {
  if (format_.is_checked) {
    const double whole = std::nearbyint(scaled(value));
    if (!(whole >= 0 && whole <= largest_code(format_.kind))) return whole * INFINITY;
  }
  return decode(encode(value));
}

std::vector<std::byte> encode(const Array& values, const NumberFormat& format) {
  return values.precision() == Precision::f32 ? encode_reals<float>(values, format)
                                              : encode_reals<double>(values, format);
}

void decode(std::span<const std::byte> codes, const NumberFormat& format, Precision precision,
            std::byte* into) {
  const bool is_byte = format.kind == NumberFormat::u8;
  const auto from_bytes = precision == Precision::f32 ? decode_codes<float, std::uint8_t>
                                                      : decode_codes<double, std::uint8_t>;
  const auto from_pairs = precision == Precision::f32 ? decode_codes<float, std::uint16_t>
                                                      : decode_codes<double, std::uint16_t>;
  (is_byte ? from_bytes : from_pairs)(codes, Codec(format, precision), into);
}

void expect_stable(const NumberFormat& format, Precision precision) {
  if (format.scale == 1 && format.offset == 0) return;
  const Codec codec(format, precision);
  for (std::uint32_t code = 0; code <= (format.kind == NumberFormat::u8 ? 0xff : 0xffff); ++code) {
    const double value = codec.decode(code);
    if (std::isnan(value) || codec.decode(codec.encode(value)) == value) continue;
    reject("{} cannot tell the values of the format ({}) apart near {}; change its scale or offset",
           to_string(precision), to_string(format), value);
  }
}

}  // namespace pinion
