// The operations of the IR, and the one table that describes them.
#pragma once

#include <cstdint>
#include <string_view>

#include "core/ir/type.hpp"

namespace pinion::ir {

/// A comment in brackets names the operation's payload, from payload.hpp.
enum class Op : std::uint8_t {
  // Leaves
  constant,    ///< One value everywhere. [Constant]
  table,       ///< Numbers from the host. [Table]
  input,       ///< A plane of a state or param, or one that another kernel stored. [Input]
  time,        ///< The number of steps since reset, as an integer. [Time]
  coordinate,  ///< The integer value of an index, after its edge rules. [Position]
  before,      ///< Whether an index falls before its axis. [Position]
  beyond,      ///< Whether an index falls beyond its axis. [Position]
  random,      ///< Uniform in [0, 1), and drawn again at each step if the node varies. [Random]

  /// A value that a loop carries, or its count of iterations, while its body is built. [Argument]
  argument,

  // Operations that read an operand at other positions
  load,    ///< The operand at affine indices. [Load or Reshape]
  lookup,  ///< The first operand at the integer positions that the others give, clamped.
  fold,    ///< Combines over the operand's extra trailing axes, one element after another. [Fold]
  reduce,  ///< Combines over consecutive axes of the operand, as a tree. [Reduce]
  call,    ///< One result of a call, which reads all of each operand. [CallResult]
  update,  ///< The first operand, with a slice of it replaced by the second. [Update]
  place,   ///< An update at positions that its further operands give. [Place]
  /// In each cell, the sum of the values of the points that lie there. The operands are the
  /// `starts` and `columns` of a point list, and the values in the list's order. [Points]
  add_points,

  // Sinks, as `reduce` is too. The kernel that computes a sink's last operand stores the sink, so
  // that operand need not be in memory. Only the optimizer makes these three.
  slice,        ///< A load that stays inside its operand, and reads no cell twice. [Load]
  read_points,  ///< The last operand at each point of a list, given as for `add_points`. [Points]
  pool,         ///< Combines each patch of the operand into one cell. [Pool]

  /// The same values by two methods. The first operand is the definition. [Choice]
  choice,

  // Scalar operations, which compute each element from the operands' elements at that position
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
  store,     ///< A copy that goes through memory.
  convert,   ///< The operand as the node's type, by the rules of `ir::convert`.
  quantize,  ///< The nearest value that the node's format holds.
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
  asinh,
  acosh,
  atanh,
  cbrt,
  exp2,
  expm1,
  log2,
  log10,
  log1p,
  erf,
};

/// The types that a scalar operation takes and gives. A number is a real or an integer.
enum class Signature : std::uint8_t {
  not_scalar,
  reals,       ///< Reals of one type give that type.
  numbers,     ///< Numbers of one type give that type.
  comparison,  ///< Numbers of one type give a boolean.
  selection,   ///< A boolean, and two numbers of one type, give that type.
  conversion,  ///< Any type gives another.
};

/// One row of the table of operations.
struct OpInfo {
  enum Flag : std::uint8_t {
    none = 0,
    /// OpenCL C has it as an operator, which takes a scalar beside a vector.
    infix = 1,
    /// A maths library computes it, so its last bit can differ between vector widths.
    approximate = 2,
    /// PoCL's vector version lets one lane disturb another, so it must be called lane by lane.
    mixes_lanes = 4,
    /// Any element of an operand that is NaN or infinite makes the result so too.
    keeps_non_finite = 8,
  };
  static constexpr int any_arity = -1;

  Op op;
  std::string_view name;
  int arity;
  /// Roughly the machine instructions for one element. For a fold, they are for each term.
  int cost;
  Signature signature = Signature::not_scalar;
  /// OpenCL C, with {0}, {1} and {2} for the operands.
  std::string_view opencl{};
  double (*host)(double, double, double) = nullptr;
  unsigned flags = none;

  bool has(Flag flag) const { return (flags & flag) != 0; }
};

const OpInfo& info_of(Op op);
inline std::string_view name_of(Op op) { return info_of(op).name; }
inline bool is_scalar_op(Op op) { return info_of(op).signature != Signature::not_scalar; }

/// Computes any scalar operation but `quantize` on the host. `type` is that of the result.
double apply(Op op, Type type, double a, double b = 0, double c = 0);

/// Returns the value that leaves every other unchanged under add, multiply, max or min.
double identity_of(Op combiner);

}  // namespace pinion::ir
