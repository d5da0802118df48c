// Operators that move values are written as a formula for one element of their result. It is built
// from scalar fields that stand for all elements at once, and so works for complex ones too.
#pragma once

#include <functional>

#include "core/circuit/building.hpp"

namespace pinion::detail {

/// A position on an axis: an affine function of a cell's own. As last steps, it may be divided,
/// rounding down, and then taken modulo a number.
class At {
 public:
  At(std::int64_t fixed = 0) : offset_(fixed) {}  // NOLINT(google-explicit-constructor)
  static At along(std::size_t axis);

  friend At operator+(At a, At b);
  friend At operator*(std::int64_t factor, At a);
  friend At operator-(const At& a, const At& b) { return a + -1 * b; }
  At operator/(std::int64_t divisor) const;
  At operator%(std::int64_t modulus) const;

  std::optional<std::int64_t> fixed() const;
  /// Returns the position as an index into an axis of this extent, for a reader with `rank` axes.
  ir::Index index(std::size_t rank, std::int64_t extent) const;
  std::int64_t modulus() const { return modulus_; }

 private:
  Shape scales_;
  std::int64_t offset_;
  std::int64_t divisor_ = 1;
  std::int64_t modulus_ = 0;
};

using Point = std::vector<At>;

/// Splits a position among the elements of `shape`, in C order, into one position for each axis.
Point split(const At& position, const Shape& shape);

/// One component of a tensor, whose components are seen as an array of shape `among`. If `among` is
/// empty, they are seen as a list.
struct Pick {
  Point at;
  Shape among{};
};

/// The element of an operator's result that a formula computes.
class Cell {
 public:
  /// The result's component, counted in C order, and its point.
  At component;
  Point point;

  using Term = std::function<Field(const Cell& inner, const Point& index)>;

  Cell(std::shared_ptr<CircuitData> circuit, Shape shape)
      : circuit_(std::move(circuit)), shape_(std::move(shape)) {}

  /// Returns an element of `field`. A 0-D field ignores `point`, and a scalar one `pick`.
  Field read(const Field& field, const Point& point, const Pick& pick,
             const Border& border = Border::zero) const;
  /// Returns the cell's own component of `x` at another point.
  Field at(const Field& x, const Point& where, const Border& border = Border::zero) const {
    return read(x, where, {{component}}, border);
  }
  /// This and `part` broadcast `x` to the result's shape.
  Field own(const Field& x) const { return at(x, point_in(x)); }
  /// Returns a component of `x` at the cell's own point.
  Field part(const Field& x, const Pick& pick) const { return read(x, point_in(x), pick); }

  /// These two do what `at` and `part` do, at positions that are computed at run time. The
  /// positions must be whole numbers, and are clamped to the field.
  Field look_up(const Field& x, const std::vector<Field>& where) const;
  Field look_up_part(const Field& x, const Field& which) const;

  Field constant(double value) const { return as_field(value, circuit_); }
  Field coordinate(const At& position) const { return wrap(integer_at(position)); }
  /// Returns 1 where the position is `limit` or more, and else 0.
  Field reaches(const At& position, std::int64_t limit) const;
  /// Returns `option(k)` where the position is k, for k below `count`.
  Field among(const At& position, std::int64_t count,
              const std::function<Field(std::int64_t)>& option) const;

  /// Combines a term over all indices within `lengths`, by add, max or min. Up to `max_unrolled`
  /// terms are written out, and can then fuse with their neighbours. The term must make all of its
  /// values with `inner`.
  Field combine(ir::Op combiner, const Shape& lengths, const Term& term,
                std::int64_t max_unrolled = 32) const;
  Field sum(const Shape& lengths, const Term& term, std::int64_t max_unrolled = 32) const {
    return combine(ir::Op::add, lengths, term, max_unrolled);
  }

 private:
  Field wrap(ir::NodeId node) const { return field_of(circuit_, node); }
  /// These two return integer nodes, as the positions of a lookup must be.
  ir::NodeId integer_at(const At& position) const;
  ir::NodeId as_position(const Field& position) const;
  Field load(const Field& x, const Point& where, const Pick& pick, const Border& border) const;
  /// Returns the value at `where` if that lies past the face at one end of an axis.
  Field past_face(const Field& x, const Point& where, const Pick& pick, const Border& border,
                  std::size_t axis, bool is_low, const Field& inside) const;
  Point point_in(const Field& x) const;
  Field look_up_in(const Field& whole, const ir::NodeIds& positions) const;

  std::shared_ptr<CircuitData> circuit_;
  Shape shape_;
};

using Formula = std::function<Field(const Cell&)>;

/// Returns the field whose elements the formula gives, in the circuit of `sibling`. It is complex
/// if the formula is.
Field tabulate(const Field& sibling, const Shape& shape, const Shape& tensor,
               const Formula& formula);
/// Tabulates a formula as one node, which may have more axes than a field. The result is only for
/// `reshape` or a call.
Field tabulate_array(const Field& sibling, const Shape& shape, const Formula& formula);

/// Returns the field of this shape whose point p is the point `source(p)` of `x`.
Field gather(const Field& x, const Shape& shape,
             const std::function<At(std::size_t axis, const Point& p)>& source,
             const Border& border = Border::zero);

}  // namespace pinion::detail
