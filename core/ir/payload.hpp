// What a node says beyond its operation, type, shape and operands.
#pragma once

#include <bit>
#include <cstdint>
#include <variant>

#include "core/ir/index.hpp"
#include "core/ir/op.hpp"

namespace pinion::ir {

struct Constant {
  double value = 0;

  /// Compares bits, so that 0 and -0 differ and NaN equals itself.
  bool operator==(const Constant& other) const {
    return std::bit_cast<std::uint64_t>(value) == std::bit_cast<std::uint64_t>(other.value);
  }
};

struct Table {
  /// The table's place among those of its graph.
  std::uint32_t number = 0;

  bool operator==(const Table&) const = default;
};

struct Input {
  /// In a circuit, the number of a register. In a kernel, the place of an argument.
  std::uint32_t slot = 0;

  bool operator==(const Input&) const = default;
};

struct Time {
  /// The node is the time modulo this period, or the time itself if the period is 0.
  std::int64_t period = 0;
  /// Steps that are added to the current time first.
  std::int64_t ahead = 0;

  bool operator==(const Time&) const = default;
};

struct Position {
  Index index{};

  bool operator==(const Position&) const = default;
};

struct Random {
  /// The key of the Philox generator.
  std::uint64_t key = 0;
  /// Steps that are added to the current time, which is part of the generator's counter.
  std::int64_t ahead = 0;
  /// The shape in which the cells are numbered for the counter, if that is not the node's own.
  Shape numbered_as{};

  bool operator==(const Random&) const = default;
};

struct Argument {
  /// Tells apart the loops of a circuit.
  std::uint32_t loop = 0;
  /// The value's place among the loop's arguments.
  std::uint32_t place = 0;
  /// For the count of iterations, the number that it stays below, or 0 if that is not known.
  std::int64_t bound = 0;

  bool operator==(const Argument&) const = default;
};

struct Load {
  /// One index for each axis of the source, so none if the load only broadcasts a 0-D value.
  ///
  /// The indices' extents may instead view the source's elements, in C order, as another shape. The
  /// view must only cut axes, or keep the last axis, unless the source's rows are dense.
  Indices indices{};

  bool operator==(const Load&) const = default;
};

/// A load that is known to keep the elements in C order, so that a later load can skip it.
struct Reshape {
  Indices indices{};

  bool operator==(const Reshape&) const = default;
};

struct Fold {
  /// add, multiply, max or min
  Op combiner = Op::add;
  /// Whether a sum of products may use fused multiply-adds. The optimizer's own folds may not,
  /// since the schedule decides whether their terms are products.
  bool contracts = true;

  bool operator==(const Fold&) const = default;
};

struct Reduce {
  /// How many of the operand's leading axes the result keeps.
  std::size_t kept_axes = 0;
  /// add, multiply, max or min
  Op combiner = Op::add;
  /// If given, the node combines only within blocks of this shape. It then has one more axis, over
  /// the blocks, unless one block covers everything.
  Shape block{};
  /// On a GPU, the part of a block that one work-item combines before it meets the others.
  Shape patch{};
  /// How many of the operand's trailing axes the result keeps. If any, only one axis is combined.
  std::size_t kept_last = 0;

  bool operator==(const Reduce&) const = default;
};

struct Pool {
  /// add, multiply, max or min
  Op combiner = Op::add;
  Shape patch{};

  bool operator==(const Pool&) const = default;
};

/// Cell i of the second operand replaces cell `origin + steps * i` of the first. Both operands have
/// the same number of axes. No step is 0.
struct Update {
  Shape origin{};
  Shape steps{};

  bool operator==(const Update&) const = default;
};

/// On each of `axes`, the patch is one cell long, and its origin is a further operand: an integer
/// without axes. A patch that lies outside changes nothing.
struct Place {
  Update where{};
  Shape axes{};

  bool operator==(const Place&) const = default;
};

/// Describes the point list of a grid, which point_list.hpp defines.
struct Points {
  /// The cells in each segment of a row.
  std::int64_t segment = 1;

  bool operator==(const Points&) const = default;
};

struct CallResult {
  /// The call's place among those of its graph.
  std::uint32_t call = 0;
  /// The node's place among the planes that the call gives.
  std::uint32_t output = 0;

  bool operator==(const CallResult&) const = default;
};

/// How the second operand of a `choice` is computed. Each comment says what `Choice::figure` is.
enum class Method : std::uint8_t {
  separable_filter,      ///< The filter's largest departure from a product, relative to its peak.
  fourier_filter,        ///< The products that a direct filter takes for each transformed point.
  fused_fourier_filter,  ///< As for `fourier_filter`.
  library_product,       ///< The shortest side of the matrices.
  merged_projection,
  merged_back_projection,
  merged_filter_adjoint,
  tiled_frames,
  point_list,  ///< The points in the list.
};

struct Choice {
  Method method = Method::separable_filter;
  /// The number by which `choose_methods` judges the method.
  double figure = 0;
  /// For `fused_fourier_filter`, the shape that is transformed.
  Shape transformed{};

  /// Compares the figures as constants, so that a choice equals itself even if its figure is NaN.
  bool operator==(const Choice& other) const {
    return method == other.method && Constant{figure} == Constant{other.figure} &&
           transformed == other.transformed;
  }
};

struct Copy {
  /// Tells apart copies of one value, which would otherwise be interned as one node.
  std::size_t number = 0;

  bool operator==(const Copy&) const = default;
};

/// A lookup, and every scalar operation but `copy`, has no payload.
using Payload =
    std::variant<std::monostate, Constant, Table, Input, Time, Position, Random, Argument, Load,
                 Reshape, Fold, Reduce, Pool, Update, Place, Points, CallResult, Choice, Copy>;

}  // namespace pinion::ir
