// The operators. `pinion ops` and docs/reference/operators.md define each of them.
#pragma once

#include <optional>
#include <pinion/border.hpp>
#include <pinion/circuit.hpp>
#include <variant>
#include <vector>

namespace pinion {

// Arithmetic. At least one operand must be a field.
Field add(const Operand& a, const Operand& b);
Field subtract(const Operand& a, const Operand& b);
Field multiply(const Operand& a, const Operand& b);
Field divide(const Operand& a, const Operand& b);
Field floor_divide(const Operand& a, const Operand& b);
/// Returns the remainder as in C, with the sign of `a`.
Field modulo(const Operand& a, const Operand& b);
/// Returns the remainder as in Python, with the sign of `b`.
Field floor_modulo(const Operand& a, const Operand& b);
Field pow(const Operand& x, const Operand& p);
Field atan2(const Operand& y, const Operand& x);
Field max(const Operand& a, const Operand& b);
Field min(const Operand& a, const Operand& b);
Field fmax(const Operand& a, const Operand& b);
Field fmin(const Operand& a, const Operand& b);
Field clip(const Operand& x, const Operand& low, const Operand& high);
Field where(const Operand& condition, const Operand& a, const Operand& b);

Field abs(const Field& x);
Field acos(const Field& x);
Field asin(const Field& x);
Field atan(const Field& x);
Field ceil(const Field& x);
Field copy(const Field& x);
Field cos(const Field& x);
Field cosh(const Field& x);
Field erf(const Field& x);
Field exp(const Field& x);
Field floor(const Field& x);
Field log(const Field& x);
Field negate(const Field& x);
Field reciprocal(const Field& x);
Field round(const Field& x);
Field sigmoid(const Field& x);
Field signum(const Field& x);
Field sin(const Field& x);
Field sinh(const Field& x);
Field sq(const Field& x);
Field sqrt(const Field& x);
Field tan(const Field& x);
Field tanh(const Field& x);

// Comparisons give 1 or 0.
Field less(const Operand& a, const Operand& b);
Field less_equal(const Operand& a, const Operand& b);
Field greater(const Operand& a, const Operand& b);
Field greater_equal(const Operand& a, const Operand& b);
Field equal(const Operand& a, const Operand& b);
Field not_equal(const Operand& a, const Operand& b);

inline Field operator-(const Field& x) { return negate(x); }
inline Field operator+(const Operand& a, const Operand& b) { return add(a, b); }
inline Field operator-(const Operand& a, const Operand& b) { return subtract(a, b); }
inline Field operator*(const Operand& a, const Operand& b) { return multiply(a, b); }
inline Field operator/(const Operand& a, const Operand& b) { return divide(a, b); }
inline Field operator%(const Operand& a, const Operand& b) { return floor_modulo(a, b); }
inline Field operator<(const Operand& a, const Operand& b) { return less(a, b); }
inline Field operator<=(const Operand& a, const Operand& b) { return less_equal(a, b); }
inline Field operator>(const Operand& a, const Operand& b) { return greater(a, b); }
inline Field operator>=(const Operand& a, const Operand& b) { return greater_equal(a, b); }
inline Field operator==(const Operand& a, const Operand& b) { return equal(a, b); }
inline Field operator!=(const Operand& a, const Operand& b) { return not_equal(a, b); }

// Indexing

/// A slice of an axis, like Python's `start:stop:step`.
struct Range {
  std::optional<std::int64_t> start{};
  std::optional<std::int64_t> stop{};
  std::int64_t step = 1;
};
/// The index of one axis: a single position, which drops the axis, or a range of positions.
using Subscript = std::variant<std::int64_t, Range>;

/// Indexes the field axes, like NumPy's `x[...]`.
Field subscript(const Field& x, const std::vector<Subscript>& subscripts);
Field slice(const Field& x, std::int64_t index);
Field slice_point(const Field& x, const Operand& index);
Field subspace(const Field& x, const std::vector<Range>& ranges);
Field trim(const Field& x, const Shape& shape);
Field expand(const Field& x, const Border& border, const Shape& shape);
Field flip(const Field& x);
Field transpose(const Field& x);
Field shift(const Field& x, const Shape& offsets, const Border& border = Border::zero);
Field shift_cyclic(const Field& x, const Shape& offsets);

struct Margins {
  std::int64_t before = 0;
  std::int64_t after = before;
};
/// `widths` has one entry for all axes, or one for each.
Field pad(const Field& x, const std::vector<Margins>& widths, const Border& border = Border::zero);

// Shapes
Field reshape(const Field& x, const Shape& field_shape, const Shape& tensor_shape = {});
Field stack(const std::vector<Operand>& layers);
Field vector_field(const std::vector<Operand>& components);
Field matrix_field(const std::vector<Operand>& rows);
Field vector_element(const Field& x, std::int64_t index);
Field matrix_row(const Field& x, std::int64_t index);
Field vector_elements(const Field& x, const Field& index);
Field select(const std::vector<Operand>& options, const Operand& index);
Field replicate(const Field& x, const Shape& shape);
Field subfields(const Field& x, std::int64_t diameter);

// Complex numbers
Field complex(const Operand& real, const Operand& imaginary = 0.0);
Field polar_complex(const Operand& magnitude, const Operand& phase);
Field real_part(const Field& x);
Field imaginary_part(const Field& x);
Field magnitude(const Field& x);
Field phase(const Field& x);
Field conjugate(const Field& x);

// Colour
Field color_field(const Field& x);
Field color_field(const Operand& red, const Operand& green, const Operand& blue);
Field to_vector_field(const Field& x);
Field red(const Field& x);
Field green(const Field& x);
Field blue(const Field& x);
Field luminance(const Field& x);

// Tensor algebra
Field dot(const Field& a, const Field& b);
Field cross_dot(const Field& w, const Field& x);
Field reverse_cross_dot(const Field& w, const Field& y);
Field transform(const Field& a, const Field& b);
Field transpose_matrices(const Field& x);
Field transpose_vectors(const Field& x);
Field outer_product(const Field& a, const Field& b);
Field solve(const Field& a, const Field& b);
Field invert_matrices(const Field& a);
Field determinant(const Field& a);
Field condition_number(const Field& a);

// Reductions over the tensor at each point
Field reduce_sum(const Field& x);
Field reduce_min(const Field& x);
Field reduce_max(const Field& x);
Field block_reduce_sum(const Field& x, std::int64_t factor);
Field block_reduce_min(const Field& x, std::int64_t factor);
Field block_reduce_max(const Field& x, std::int64_t factor);

// Reductions over all points, for each component
Field field_reduce_sum(const Field& x);
Field field_reduce_mean(const Field& x);
Field field_reduce_min(const Field& x);
Field field_reduce_max(const Field& x);
Field field_reduce_median(const Field& x);
Field normalize_l1(const Field& x);
Field normalize_l2(const Field& x);
Field winner_take_all(const Field& x);
Field max_position(const Field& x);

// Resampling
Field downsample(const Field& x, std::int64_t factor = 2, std::int64_t phase = 0);
Field upsample(const Field& x, std::int64_t factor = 2, std::int64_t phase = 0);
Field supersample(const Field& x);
Field sample(const Field& x, const Field& positions, const Border& border = Border::zero);
Field scatter(const Field& values, const Field& positions, const Shape& shape);
Field warp(const Field& x, const Field& guide, const Border& border = Border::clamp);
Field subfield(const Field& x, const Field& guide, const Shape& shape,
               const Border& border = Border::clamp);
Field interp(const Field& t, const Field& xs, const Field& ys);

// Differential
Field laplacian(const Field& x, const Border& border = Border::zero);
Field forward_gradient(const Field& x, const std::optional<Border>& border = {});
Field backward_gradient(const Field& x, const std::optional<Border>& border = {});
Field central_gradient(const Field& x, const std::optional<Border>& border = {});
Field backward_divergence(const Field& w, const std::optional<Border>& border = {});

// Convolution

/// The resampling factors of a convolution. At most one of the two may be more than 1.
struct Sampling {
  std::int64_t upsample = 1;
  std::int64_t downsample = 1;
};

Field cross_correlate(const Field& x, const Field& filter, const Border& border = Border::zero,
                      const Sampling& sampling = {});
Field convolve(const Field& x, const Field& filter, const Border& border = Border::zero,
               const Sampling& sampling = {});
Field cross_correlate_separable(const Field& x, const Field& row_filter, const Field& column_filter,
                                const Border& border = Border::zero);
Field convolve_separable(const Field& x, const Field& row_filter, const Field& column_filter,
                         const Border& border = Border::zero);

// Frames
Field project_frame(const Field& x, const Field& filters, const Border& border = Border::zero,
                    const Sampling& sampling = {}, std::int64_t batch = 1);
Field back_project_frame(const Field& gradient, const Field& filters,
                         const Border& border = Border::zero, const Sampling& sampling = {},
                         std::int64_t batch = 1);
Field cross_correlate_filter_adjoint(const Field& x, const Field& gradient,
                                     const Border& border = Border::valid,
                                     const Sampling& sampling = {}, std::int64_t batch = 1);
Field convolve_filter_adjoint(const Field& x, const Field& gradient,
                              const Border& border = Border::valid, const Sampling& sampling = {},
                              std::int64_t batch = 1);

// Fourier and cosine transforms
Field fft(const Field& x);
Field fft_inverse(const Field& x);
std::pair<Field, Field> fft_ri(const Field& real, const Operand& imaginary = 0.0);
std::pair<Field, Field> fft_inverse_ri(const Field& real, const Operand& imaginary = 0.0);
Field fft_rows(const Field& x);
Field fft_columns(const Field& x);
Field fft_inverse_rows(const Field& x);
Field fft_inverse_columns(const Field& x);
Field rfft(const Field& x);
Field irfft(const Field& x, const Shape& shape);
Field dct(const Field& x);
Field dct_inverse(const Field& x);
Field dct_transposed(const Field& x);
Field dct_inverse_transposed(const Field& x);

// Nonlinear filters
Field median_filter(const Field& x, std::int64_t diameter = 3);
Field local_max(const Field& x, const Field& mask);
Field local_min(const Field& x, const Field& mask);
Field local_max_position(const Field& x, const Field& mask);
Field local_min_position(const Field& x, const Field& mask);
Field non_maximum_suppression(const Field& x);
Field oriented_non_maximum_suppression(const Field& x, const Field& orientation);
Field bilateral_filter(const Field& x, const Field& filter, const Operand& sigma);
Field domain_transform_rows(const Field& x, const Operand& spatial_sigma,
                            const Operand& range_sigma);
Field domain_filter_rows(const Field& x, const Field& transform, const Operand& radius);
Field domain_filter_columns(const Field& x, const Field& transform, const Operand& radius);

}  // namespace pinion
