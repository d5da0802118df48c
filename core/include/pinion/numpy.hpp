// NumPy's functions, over the field axes. Each has NumPy's meaning, and docs/reference/operators.md
// says where one differs. Call them with `np::` in front, since some share a name with an operator.
#pragma once

#include <functional>
#include <initializer_list>
#include <pinion/operators.hpp>
#include <string>

namespace pinion::np {

/// The kinds of number. All are stored in the circuit's precision, so an integer is exact up to 2²⁴
/// in f32.
enum class Type : std::uint8_t { boolean, integer, real, complex };

/// Some axes, of which negative ones count from the last. The default is NumPy's `None`.
class Axes {
 public:
  Axes() = default;
  // NOLINTBEGIN(google-explicit-constructor)
  Axes(int axis) : numbers_(Shape{axis}) {}
  Axes(std::initializer_list<std::int64_t> axes) : numbers_(Shape(axes)) {}
  Axes(Shape axes) : numbers_(std::move(axes)) {}
  // NOLINTEND(google-explicit-constructor)

  const std::optional<Shape>& numbers() const { return numbers_; }

 private:
  std::optional<Shape> numbers_;
};

/// One axis, or NumPy's `None`.
using Axis = std::optional<std::int64_t>;

// Indexing

struct NewAxis {};
struct Ellipsis {};
constexpr NewAxis newaxis;
constexpr Ellipsis ellipsis;
/// One item of an index. A field is a mask if it comes from a comparison, and else has integers.
using Index = std::variant<std::int64_t, Range, NewAxis, Ellipsis, Field>;
using Indices = std::vector<Index>;

/// Returns `x[indices]`. A position that is computed at run time and lies outside gives NaN.
Field get(const Field& x, const Indices& indices);
/// Returns what `x` is after `x[indices] = value`. A position that lies outside changes nothing.
Field assign(const Field& x, const Indices& indices, const Operand& value);
/// Returns what `x` is after a statement such as `x[indices] += value`, for which `combine` is
/// `add`.
Field assign(const Field& x, const Indices& indices, const Operand& value,
             const std::function<Field(const Operand&, const Operand&)>& combine);
Field take(const Field& x, const Field& indices, Axis axis = {}, const std::string& mode = "raise");

// Making

Field zeros(Circuit& circuit, const Shape& shape, std::optional<Type> type = {});
Field ones(Circuit& circuit, const Shape& shape, std::optional<Type> type = {});
Field full(Circuit& circuit, const Shape& shape, const Operand& value,
           std::optional<Type> type = {});
Field zeros_like(const Field& x, std::optional<Type> type = {});
Field ones_like(const Field& x, std::optional<Type> type = {});
Field full_like(const Field& x, const Operand& value, std::optional<Type> type = {});
Field astype(const Field& x, Type type);
/// The result has integers if all three numbers are given as integers.
Field arange(Circuit& circuit, const Operand& start, const Operand& stop, const Operand& step = 1);
Field linspace(Circuit& circuit, const Operand& start, const Operand& stop, std::int64_t num = 50,
               bool endpoint = true);
std::vector<Field> meshgrid(const std::vector<Field>& lines, const std::string& indexing = "xy",
                            bool sparse = false);
Field indices(Circuit& circuit, const Shape& shape, std::optional<Type> type = {});
Field eye(Circuit& circuit, std::int64_t rows, std::optional<std::int64_t> columns = {},
          std::int64_t k = 0, std::optional<Type> type = {});

// Pointwise

using pinion::clip;
using pinion::divide;
using pinion::floor_divide;
using pinion::fmax;
using pinion::fmin;
using pinion::greater;
using pinion::greater_equal;
using pinion::less;
using pinion::less_equal;
using pinion::multiply;
using pinion::subtract;
Field negative(const Field& x);
Field positive(const Field& x);
Field absolute(const Field& x);
Field sign(const Field& x);
Field rint(const Field& x);
Field floor(const Field& x);
Field ceil(const Field& x);
Field trunc(const Field& x);
Field sqrt(const Field& x);
Field cbrt(const Field& x);
Field square(const Field& x);
Field reciprocal(const Field& x);
Field exp(const Field& x);
Field exp2(const Field& x);
Field expm1(const Field& x);
Field log(const Field& x);
Field log2(const Field& x);
Field log10(const Field& x);
Field log1p(const Field& x);
Field sin(const Field& x);
Field cos(const Field& x);
Field tan(const Field& x);
Field arcsin(const Field& x);
Field arccos(const Field& x);
Field arctan(const Field& x);
Field sinh(const Field& x);
Field cosh(const Field& x);
Field tanh(const Field& x);
Field arcsinh(const Field& x);
Field arccosh(const Field& x);
Field arctanh(const Field& x);
Field sinc(const Field& x);
Field degrees(const Field& x);
Field radians(const Field& x);
Field conjugate(const Field& x);
Field isnan(const Field& x);
Field isinf(const Field& x);
Field isfinite(const Field& x);
Field signbit(const Field& x);
Field logical_not(const Field& x);
Field invert(const Field& x);
Field real(const Field& x);
Field imag(const Field& x);
/// Two masks give a mask.
Field add(const Operand& a, const Operand& b);
Field remainder(const Operand& a, const Operand& b);
Field fmod(const Operand& a, const Operand& b);
Field power(const Operand& a, const Operand& b);
Field maximum(const Operand& a, const Operand& b);
Field minimum(const Operand& a, const Operand& b);
Field hypot(const Operand& a, const Operand& b);
Field arctan2(const Operand& a, const Operand& b);
Field copysign(const Operand& a, const Operand& b);
Field heaviside(const Operand& a, const Operand& b);
Field logaddexp(const Operand& a, const Operand& b);
Field logaddexp2(const Operand& a, const Operand& b);
Field ldexp(const Operand& a, const Operand& b);
Field logical_and(const Operand& a, const Operand& b);
Field logical_or(const Operand& a, const Operand& b);
Field logical_xor(const Operand& a, const Operand& b);
Field bitwise_and(const Operand& a, const Operand& b);
Field bitwise_or(const Operand& a, const Operand& b);
Field bitwise_xor(const Operand& a, const Operand& b);
Field equal(const Operand& a, const Operand& b);
Field not_equal(const Operand& a, const Operand& b);
Field round(const Field& x, int decimals = 0);
Field angle(const Field& z, bool deg = false);
Field where(const Operand& condition, const Operand& a, const Operand& b);
Field select(const std::vector<Field>& conditions, const std::vector<Field>& choices,
             const Operand& fallback = 0);
Field nan_to_num(const Field& x, const Operand& nan = 0.0,
                 const std::optional<Operand>& posinf = {},
                 const std::optional<Operand>& neginf = {});
Field isclose(const Operand& a, const Operand& b, const Operand& rtol = 1e-5,
              const Operand& atol = 1e-8);

// Along axes

Field sum(const Field& x, const Axes& axes = {}, bool keepdims = false);
Field prod(const Field& x, const Axes& axes = {}, bool keepdims = false);
Field mean(const Field& x, const Axes& axes = {}, bool keepdims = false);
Field min(const Field& x, const Axes& axes = {}, bool keepdims = false);
Field max(const Field& x, const Axes& axes = {}, bool keepdims = false);
Field any(const Field& x, const Axes& axes = {}, bool keepdims = false);
Field all(const Field& x, const Axes& axes = {}, bool keepdims = false);
Field count_nonzero(const Field& x, const Axes& axes = {}, bool keepdims = false);
Field var(const Field& x, const Axes& axes = {}, bool keepdims = false, std::int64_t ddof = 0);
/// Returns NumPy's `std`, whose name C++ has taken.
Field std_dev(const Field& x, const Axes& axes = {}, bool keepdims = false, std::int64_t ddof = 0);
Field argmin(const Field& x, Axis axis = {}, bool keepdims = false);
Field argmax(const Field& x, Axis axis = {}, bool keepdims = false);
Field cumsum(const Field& x, Axis axis = {});
Field cumprod(const Field& x, Axis axis = {});
Field diff(const Field& x, std::int64_t n = 1, std::int64_t axis = -1,
           const std::optional<Operand>& prepend = {}, const std::optional<Operand>& append = {});
/// Returns the gradient along one axis. The spacing is a number, or the coordinates of the points.
Field gradient(const Field& x, std::int64_t axis, const Operand& spacing = 1.0, int edge_order = 1);
Field trapezoid(const Field& y, const std::optional<Operand>& x = {}, const Operand& dx = 1.0,
                std::int64_t axis = -1);

namespace linalg {
/// Without `ord`, it is the Euclidean or the Frobenius norm.
Field norm(const Field& x, std::optional<double> ord = {}, const Axes& axes = {},
           bool keepdims = false);
}  // namespace linalg

// Moving

/// Each shift is a whole number or a 0-D field.
Field roll(const Field& x, const std::vector<Operand>& shifts, const Axes& axes = {});
Field flip(const Field& x, const Axes& axes = {});
/// `values` has the constants for the mode "constant": one for all, one pair, or a pair for each
/// axis.
Field pad(const Field& x, const std::vector<Margins>& widths, const std::string& mode = "constant",
          const std::vector<std::pair<Operand, Operand>>& values = {{0, 0}});
Field concatenate(const std::vector<Field>& parts, Axis axis = 0);
Field stack(const std::vector<Field>& parts, std::int64_t axis = 0);
Field transpose(const Field& x, const Axes& axes = {});
Field swapaxes(const Field& x, std::int64_t axis1, std::int64_t axis2);
Field moveaxis(const Field& x, const Axes& source, const Axes& destination);
Field reshape(const Field& x, const Shape& shape);
Field expand_dims(const Field& x, const Axes& axes);
Field squeeze(const Field& x, const Axes& axes = {});
Field broadcast_to(const Field& x, const Shape& shape);
/// `repeats` has one count for all positions, or one for each.
Field repeat(const Field& x, const Shape& repeats, Axis axis = {});
Field tile(const Field& x, const Shape& repeats);

// Products

Field outer(const Field& a, const Field& b);
Field dot(const Field& a, const Field& b);
Field matmul(const Field& a, const Field& b);
Field tensordot(const Field& a, const Field& b, const Axes& of_a, const Axes& of_b);
Field einsum(const std::string& subscripts, const std::vector<Field>& operands);
Field interp(const Field& x, const Field& xp, const Field& fp,
             const std::optional<Operand>& left = {}, const std::optional<Operand>& right = {});

namespace fft {
// `sizes` crops or pads the axes, unless it is empty. `norm` is "backward", "ortho" or "forward".
Field fftn(const Field& x, const Shape& sizes = {}, const Axes& axes = {},
           const std::string& norm = "backward");
Field ifftn(const Field& x, const Shape& sizes = {}, const Axes& axes = {},
            const std::string& norm = "backward");
Field rfftn(const Field& x, const Shape& sizes = {}, const Axes& axes = {},
            const std::string& norm = "backward");
Field irfftn(const Field& x, const Shape& sizes = {}, const Axes& axes = {},
             const std::string& norm = "backward");
Field fftfreq(Circuit& circuit, std::int64_t n, const Operand& d = 1.0);
Field rfftfreq(Circuit& circuit, std::int64_t n, const Operand& d = 1.0);
Field fftshift(const Field& x, const Axes& axes = {});
Field ifftshift(const Field& x, const Axes& axes = {});
}  // namespace fft

}  // namespace pinion::np
