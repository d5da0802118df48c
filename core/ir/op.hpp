#pragma once

#include <cstdint>
#include <pinion/field_type.hpp>
#include <string_view>

namespace pinion::ir {

enum class Op : std::uint8_t {
  // Leaves
  constant,    ///< `value` everywhere.
  table,       ///< Numbers from the host: the graph's table `id`.
  input,       ///< Slot `id`: a plane of a state or param, or one that another kernel stored.
  time,        ///< The time plus `ahead`, modulo `id` unless that is 0.
  coordinate,  ///< The resolved value of `indices[0]`.
  before,      ///< 1 where `indices[0]` falls before its axis, else 0.
  beyond,      ///< 1 where `indices[0]` falls beyond its axis, else 0.
  random,      ///< Uniform in [0, 1), by Philox key `id`. Fresh at each time if it varies.

  // Nodes that read their operand at other positions
  /// The operand at `indices`. They may view its elements, in C order, as another shape: one that
  /// only cuts its axes, or keeps its last axis, or any if its rows are dense. If `id` is 1, it is
  /// a
  /// reshape.
  load,
  lookup,  ///< The first operand, at the whole positions that the others give, clamped.
  fold,    ///< Combines over the operand's extra trailing axes, one element after another.
  reduce,  ///< Combines over all but the operand's first `id` axes, as a tree. See `Node::block`.
  call,    ///< Result `output` of the graph's call `id`, which reads all of each operand.

  /// The same values in two ways: the first operand, unless the `Method` `id` suits the device.
  choice,

  // Scalar operations, described by `scalar_op`
  add,
  subtract,
  multiply,
  divide,
  fma,
  negate,
  modulo,
  pow,
  atan2,
  max,
  min,
  fmax,
  fmin,
  less,
  less_equal,
  equal,
  not_equal,
  select,
  copy,
  store,  ///< A copy that goes through memory.
  abs,
  copysign,
  floor,
  ceil,
  round,
  sqrt,
  exp,
  log,
  sin,
  cos,
  tan,
  asin,
  acos,
  atan,
  sinh,
  cosh,
  tanh,
  erf,
};

/// What the second operand of a `choice` does differently. `value` has the figure named here.
enum class Method : std::uint8_t {
  separable_filter,      ///< The filter's largest departure from a product, relative to its peak.
  fourier_filter,        ///< The direct products for each point that is transformed.
  fused_fourier_filter,  ///< The same, and `block` is the shape that is transformed.
  library_product,       ///< The shortest side of the matrices.
  merged_projection,
  merged_back_projection,
  merged_filter_adjoint,
  tiled_frames,
};

constexpr bool is_scalar_op(Op op) { return op >= Op::add; }
constexpr bool is_comparison(Op op) { return op >= Op::less && op <= Op::not_equal; }

/// All that Pinion knows about one scalar operation.
struct ScalarOp {
  Op op;
  std::string_view name;
  /// OpenCL C, with {0}, {1} and {2} for the operands. A comparison yields a condition here, and
  /// `select` takes one.
  std::string_view opencl;
  double (*host)(double, double, double);
  /// Roughly the number of machine instructions.
  int cost;

  /// Whether a maths library computes it, so that its last bit can differ between vector widths.
  bool is_approximate() const { return op == Op::pow || op == Op::atan2 || op >= Op::exp; }
};

const ScalarOp& scalar_op(Op op);
std::string_view name_of(Op op);

/// The result of a scalar operation on the host, rounded to `precision`.
double apply(Op op, Precision precision, double a, double b = 0, double c = 0);
double round_to(Precision precision, double value);

/// The value that leaves every other unchanged under add, max or min.
double identity_of(Op combiner);

}  // namespace pinion::ir
