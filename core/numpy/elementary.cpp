// The elementary functions, of real and complex numbers.
#include <cmath>
#include <numbers>

#include "core/circuit/surrogate.hpp"
#include "core/numpy/axes.hpp"
#include "core/operators/scaling.hpp"

namespace pinion::np {
namespace {

using detail::is_complex;
using ir::Op;

Field of_reals(std::string_view function, Op op, const Field& x) {
  return detail::pointwise(function, op, {x});
}
Field times_i(const Field& z) { return pinion::complex(-imaginary_part(z), real_part(z)); }
Field over_i(const Field& z) { return pinion::complex(imaginary_part(z), -real_part(z)); }

/// Returns `a * b`, which is 0 for a `b` of 0 even if `a` has overflowed.
Field scaled_by(const Field& a, const Field& b) {
  return detail::differentiated_as(pinion::where(b == 0, b, a * b), a * b);
}

/// Kahan's form, which is accurate near the branch points. It gives asin(z), or acos(z).
Field complex_arc(const Field& z, bool is_sine) {
  const Field below = np::sqrt(pinion::complex(1 - real_part(z), -imaginary_part(z)));
  const Field above = np::sqrt(pinion::complex(1 + real_part(z), imaginary_part(z)));
  const Field height =
      arcsinh(real_part(below) * imaginary_part(above) - imaginary_part(below) * real_part(above));
  if (is_sine) return pinion::complex(atan2(real_part(z), real_part(below * above)), height);
  return pinion::complex(2 * atan2(real_part(below), real_part(above)), -height);
}

}  // namespace

Field sqrt(const Field& x) {
  if (!is_complex(x)) return pinion::sqrt(x);
  const Field larger = pinion::sqrt(magnitude(x) / 2 + abs(real_part(x)) / 2);
  const Field smaller = pinion::where(larger == 0, 0.0, abs(imaginary_part(x)) / (2 * larger));
  const Field is_right = real_part(x) >= 0;
  const Field root =
      pinion::complex(pinion::where(is_right, larger, smaller),
                      np::copysign(pinion::where(is_right, smaller, larger), imaginary_part(x)));
  return detail::with_slope(root, x, 0.5 / root);
}

Field cbrt(const Field& x) { return of_reals("np.cbrt", Op::cbrt, x); }
Field exp(const Field& x) { return pinion::exp(x); }
Field exp2(const Field& x) {
  return is_complex(x) ? pinion::exp(x * std::numbers::ln2) : of_reals("np.exp2", Op::exp2, x);
}

Field expm1(const Field& x) {
  if (!is_complex(x)) return of_reals("np.expm1", Op::expm1, x);
  const Field angle = imaginary_part(x);
  return pinion::complex(
      np::expm1(real_part(x)) * pinion::cos(angle) - 2 * sq(pinion::sin(angle / 2)),
      scaled_by(pinion::exp(real_part(x)), pinion::sin(angle)));
}

Field log(const Field& x) {
  return is_complex(x) ? pinion::complex(pinion::log(magnitude(x)), np::angle(x)) : pinion::log(x);
}
Field log2(const Field& x) {
  return is_complex(x) ? np::log(x) * std::numbers::log2e : of_reals("np.log2", Op::log2, x);
}
Field log10(const Field& x) {
  return is_complex(x) ? np::log(x) * std::numbers::log10e : of_reals("np.log10", Op::log10, x);
}

Field log1p(const Field& x) {
  if (!is_complex(x)) return of_reals("np.log1p", Op::log1p, x);
  const Field a = real_part(x);
  const Field far = np::log(x + 1);
  const Field near = np::log1p(a * (2 + a) + sq(imaginary_part(x))) / 2;
  return pinion::complex(pinion::where(detail::larger_part(x) < 0.5, near, real_part(far)),
                         imaginary_part(far));
}

Field sinh(const Field& x) {
  if (!is_complex(x)) return pinion::sinh(x);
  return pinion::complex(pinion::sinh(real_part(x)) * pinion::cos(imaginary_part(x)),
                         scaled_by(pinion::cosh(real_part(x)), pinion::sin(imaginary_part(x))));
}

Field cosh(const Field& x) {
  if (!is_complex(x)) return pinion::cosh(x);
  return pinion::complex(pinion::cosh(real_part(x)) * pinion::cos(imaginary_part(x)),
                         scaled_by(pinion::sinh(real_part(x)), pinion::sin(imaginary_part(x))));
}

Field tanh(const Field& x) {
  if (!is_complex(x)) return pinion::tanh(x);
  // The addition theorem has no term that overflows.
  const Field t = pinion::tanh(real_part(x));
  const Field u = pinion::tan(imaginary_part(x));
  return pinion::complex(t * (1 + sq(u)), u / sq(pinion::cosh(real_part(x)))) / (1 + sq(t * u));
}

Field sin(const Field& x) { return is_complex(x) ? over_i(np::sinh(times_i(x))) : pinion::sin(x); }
Field cos(const Field& x) { return is_complex(x) ? np::cosh(times_i(x)) : pinion::cos(x); }
Field tan(const Field& x) { return is_complex(x) ? over_i(np::tanh(times_i(x))) : pinion::tan(x); }
Field arcsin(const Field& x) { return is_complex(x) ? complex_arc(x, true) : asin(x); }
Field arccos(const Field& x) { return is_complex(x) ? complex_arc(x, false) : acos(x); }
Field arctan(const Field& x) { return is_complex(x) ? over_i(arctanh(times_i(x))) : atan(x); }
Field arcsinh(const Field& x) {
  return is_complex(x) ? over_i(arcsin(times_i(x))) : of_reals("np.arcsinh", Op::asinh, x);
}

Field arccosh(const Field& x) {
  if (!is_complex(x)) return of_reals("np.arccosh", Op::acosh, x);
  const Field arc = arccos(x);
  const Field angle = np::copysign(real_part(arc), imaginary_part(x));
  return detail::with_slope(pinion::complex(abs(imaginary_part(arc)), angle), x,
                            1 / (np::sqrt(x - 1) * np::sqrt(x + 1)));
}

Field arctanh(const Field& x) {
  return is_complex(x) ? (np::log1p(x) - np::log1p(-x)) / 2 : of_reals("np.arctanh", Op::atanh, x);
}

Field sinc(const Field& x) {
  return pinion::where(nonzero(x), np::sin(x * std::numbers::pi) / (x * std::numbers::pi), 1.0);
}

Field logaddexp(const Operand& a, const Operand& b) {
  return pinion::where(a == b, pinion::max(a, b) + std::numbers::ln2,
                       pinion::max(a, b) + np::log1p(pinion::exp(-abs(a - b))));
}

Field logaddexp2(const Operand& a, const Operand& b) {
  return pinion::where(a == b, pinion::max(a, b) + 1.0,
                       pinion::max(a, b) + np::log1p(np::exp2(-abs(a - b))) * std::numbers::log2e);
}

}  // namespace pinion::np
