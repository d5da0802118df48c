// Spells the conversions between values and the codes of storage formats. They give the same bits
// as `Codec` does on the host.
#pragma once

#include "opencl/generator/dialect.hpp"

namespace pinion::opencl {

/// Spells what a buffer of this format holds for a value that the format has. `dialect` is for
/// reals.
std::string encoded(const NumberFormat& format, const Dialect& dialect, const std::string& value);

/// Spells the value of an element of a buffer of this format.
std::string decoded(const NumberFormat& format, const Dialect& dialect, const std::string& element);

/// Spells the nearest value that a format has.
std::string rounded(const NumberFormat& format, const Dialect& dialect, const std::string& value);

/// Returns the definitions of the functions that those spellings use in the source `kernels`.
std::string define_conversions(const optimizer::Target& target, const std::string& kernels);

}  // namespace pinion::opencl
