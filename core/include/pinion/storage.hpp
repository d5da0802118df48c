// Formats that hold a field in 16 or 8 bits. docs/how-to/storage.md says where they are safe.
#pragma once

#include <cstdint>
#include <pinion/array.hpp>
#include <string_view>

namespace pinion {

class Field;

/// How a field's numbers are kept in a device's memory, which holds `(value - offset) * scale`.
/// Arithmetic stays in the circuit's precision.
struct StorageFormat {
  enum Kind : std::uint8_t {
    /// These two round nothing and ignore the other members. Each needs a circuit of its precision.
    f32,
    f64,
    f16,   ///< IEEE 754's binary16. A number beyond ±65504 becomes infinite.
    bf16,  ///< The upper half of an f32.
    u16,   ///< A whole number from 0 to 65535. Others saturate, and NaN becomes 0.
    u8,    ///< A whole number from 0 to 255. Others saturate, and NaN becomes 0.
  };
  enum Rounding : std::uint8_t {
    nearest,     ///< A tie goes to the even number.
    stochastic,  ///< Up or down at random, without bias, and the same in every run.
  };

  Kind kind = f32;
  /// Each of these two is one number, or has one for each component of a vector or a matrix.
  Array scale = 1.0;
  Array offset = 0.0;
  Rounding rounding = nearest;
};

/// Reads a format as `--storage` spells it, such as "f16" or "u8,scale=255,rounding=stochastic".
StorageFormat parse_storage_format(std::string_view text);

/// Returns `x` rounded to the nearest values that a format holds, and has `x`'s gradient. A probe
/// of the result takes no more memory than a state of that format.
Field quantize(const Field& x, const StorageFormat& format);

}  // namespace pinion
