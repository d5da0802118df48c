// The attributes by which the CF conventions turn an array's stored numbers into its values.
#pragma once

#include <limits>

#include "core/io/variables/file_array.hpp"

namespace pinion::io {

class Packing {
 public:
  explicit Packing(const FileArray& array);

  /// Whether the values are unsigned 8-bit numbers.
  bool gives_bytes() const {
    return type_ == StoredType{StoredType::unsigned_integer, 1} && !is_scaled_;
  }
  /// Replaces stored numbers by their values, and those that mark missing data by NaN.
  void unpack(Array& numbers) const;

 private:
  struct Bounds {
    double low = -std::numeric_limits<double>::infinity();
    double high = std::numeric_limits<double>::infinity();

    bool excludes(double number) const { return number < low || number > high; }
  };

  template <class Real>
  void unpack(std::span<Real> numbers) const;
  void read_scale(const FileArray& array);
  void read_bounds(const FileArray& array);
  /// Converts a stored number, or an attribute that is compared with one, to `type_`.
  double as_declared(double number) const;
  double scaled(double number) const;

  /// The type of the numbers, whose sign the attribute `_Unsigned` can change.
  StoredType type_;
  bool changes_sign_ = false;
  std::vector<double> missing_;
  Bounds valid_numbers_;
  Bounds valid_values_;
  bool is_scaled_ = false;
  bool scales_in_f32_ = false;
  double scale_ = 1;
  double offset_ = 0;
  /// Whether `unpack` has anything to do.
  bool has_effect_ = false;
};

}  // namespace pinion::io
