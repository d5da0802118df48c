#pragma once

#include <array>
#include <string>
#include <vector>

#include "core/ir/op.hpp"
#include "optimizer/kernel/target.hpp"

namespace pinion::opencl {

/// How reals, and vectors of them, are spelled in one kernel.
struct Dialect {
  Precision precision;
  std::int64_t lanes;

  std::string real() const { return precision == Precision::f32 ? "float" : "double"; }
  std::string vector() const { return widened(real()); }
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

 private:
  std::string widened(const std::string& scalar) const {
    return lanes == 1 ? scalar : scalar + std::to_string(lanes);
  }
};

/// Spells `a * b + c`, as one operation if the device has that.
std::string multiply_add(const optimizer::Target& target, const std::string& a,
                         const std::string& b, const std::string& c);

/// Spells a maths function of operands of a dialect's vector type, as a call that is not inlined.
std::string call_of(ir::Op op, const Dialect& dialect, const std::array<std::string, 3>& operands);

/// Returns the keywords before the name of a kernel with so many work-items in a group.
std::string kernel_keywords(std::int64_t group_size);

/// Returns the definitions of the types and functions that the source `kernels` uses.
std::string preamble(const optimizer::Target& target, const std::string& kernels);

}  // namespace pinion::opencl
