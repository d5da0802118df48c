// The formats in which a buffer holds a plane's numbers, and the conversions on the host.
// opencl/generator/conversions.cpp has the same formulas for devices.
#pragma once

#include <compare>
#include <cstddef>
#include <cstdint>
#include <pinion/array.hpp>
#include <span>
#include <string>
#include <vector>

#include "core/support/arithmetic.hpp"

namespace pinion {

/// A narrow format holds a value as a **code**: the bits of `(value - offset) * scale` in its kind.
struct NumberFormat {
  enum Kind : std::uint8_t {
    full,  ///< The circuit's precision, without a scale or an offset.
    f16,
    bf16,
    u16,
    u8,
  };

  Kind kind = full;
  /// Whether a value that would saturate becomes infinite instead, and NaN stays NaN. No code can
  /// say that, so a buffer then holds the rounded values at full width.
  bool is_checked = false;
  double scale = 1;
  double offset = 0;

  bool rounds() const { return kind != full; }
  /// Whether a buffer holds codes.
  bool is_narrow() const { return rounds() && !is_checked; }
  bool saturates() const { return kind == u16 || kind == u8; }
  std::int64_t bytes(Precision precision) const {
    return is_narrow() ? (kind == u8 ? 1 : 2) : size_of(precision);
  }

  auto operator<=>(const NumberFormat&) const = default;
};

/// Returns the number that these bits stand for in f16.
float f16_number(std::uint16_t code);

std::string_view name_of(NumberFormat::Kind kind);
/// Returns words such as "f16" or "u8, scale 255".
std::string to_string(const NumberFormat& format);

/// Returns the least and the greatest finite value of a format that rounds.
std::pair<double, double> range_of(const NumberFormat& format);

/// A format's scale and offset in a precision.
struct Scaling {
  double scale;
  double offset;
  /// `1 / scale` as a sum of two reals. With them, a fused multiply-add divides more quickly than
  /// a division. The second is 0 for a power of two, and is never negative.
  double inverse;
  double inverse_rest;

  Scaling(const NumberFormat& format, Precision precision);
};

/// Converts between the values of one precision and the codes of one format that rounds.
class Codec {
 public:
  Codec(const NumberFormat& format, Precision precision)
      : format_(format), precision_(precision), scaling_(format, precision) {}

  /// Returns the nearest value that the format holds.
  double round(double value) const;
  std::uint16_t encode(double value) const;
  double decode(std::uint16_t code) const;

 private:
  double in_precision(double value) const;
  double scaled(double value) const;
  double unscaled(double number) const;

  NumberFormat format_;
  Precision precision_;
  Scaling scaling_;
};

/// Returns the bytes that a buffer holds for a real array, in a format that rounds.
std::vector<std::byte> encode(const Array& values, const NumberFormat& format);

/// Turns the codes of a narrow format into reals, which `into` must have room for.
void decode(std::span<const std::byte> codes, const NumberFormat& format, Precision precision,
            std::byte* into);

/// Refuses a format in which rounding a rounded value would change it. A checkpoint holds values
/// and not codes, so a run with such a format could not resume with the same bits.
void expect_stable(const NumberFormat& format, Precision precision);

}  // namespace pinion
