#pragma once

#include <string>
#include <vector>

#include "optimizer/kernel/target.hpp"

namespace pinion::opencl {

/// How reals or codes, and vectors of them, are spelled in one kernel.
struct Dialect {
  Precision precision;
  std::int64_t lanes;
  /// The bytes of a code, or 0 if the lanes hold reals.
  std::int64_t code_bytes = 0;

  /// Returns the dialect for the elements of a buffer.
  Dialect of(const NumberFormat& format) const {
    return {precision, lanes, format.is_narrow() ? format.bytes(precision) : 0};
  }

  std::string real() const { return precision == Precision::f32 ? "float" : "double"; }
  /// Returns the type of one lane.
  std::string scalar() const {
    return code_bytes == 0 ? real() : (code_bytes == 1 ? "uchar" : "ushort");
  }
  std::string vector() const { return widened(scalar()); }
  /// Returns the type that a comparison of vectors has.
  std::string mask() const { return widened(precision == Precision::f32 ? "int" : "long"); }

  /// Spells a number exactly, and the same in every locale.
  std::string literal(double value) const;
  std::string lane(const std::string& vector, std::int64_t lane) const;
  /// Spells a vector from a value for each lane, or from one value for all.
  std::string pack(const std::vector<std::string>& values) const;
  /// Spells the vector that starts at a pointer, as something to read or assign to.
  std::string vector_at(const std::string& space, const std::string& pointer,
                        bool is_aligned) const;
  /// Returns the type that has a scalar type in each lane.
  std::string widened(const std::string& scalar) const {
    return lanes == 1 ? scalar : scalar + std::to_string(lanes);
  }
};

/// Spells `a * b + c`, as one operation if the device has that.
std::string multiply_add(const optimizer::Target& target, const std::string& a,
                         const std::string& b, const std::string& c);

/// Returns the keywords before the name of a kernel with so many work-items in a group.
std::string kernel_keywords(std::int64_t group_size);

}  // namespace pinion::opencl
