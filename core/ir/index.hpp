#pragma once

#include <cstdint>
#include <optional>
#include <pinion/field_type.hpp>
#include <vector>

namespace pinion::ir {

/// Where a position past one end of an axis lands.
enum class Edge : std::uint8_t {
  any,  ///< Anywhere inside: it cannot happen, or the reader discards the value.
  clamp,
  cyclic,
  reflect,
};

/// The closed range [low, high].
struct Interval {
  std::int64_t low = 0;
  std::int64_t high = 0;
};

/// A position on one axis of a source, as an affine function of the reader's position, which may be
/// divided and rounded down.
struct Index {
  Shape scales{};  ///< One for each axis of the reader.
  std::int64_t offset = 0;
  std::int64_t extent = 1;  ///< The length of the source's axis.
  Edge low = Edge::any;
  Edge high = Edge::any;
  std::int64_t divisor = 1;

  /// Follows one axis of a reader with `rank` axes.
  static Index along(std::size_t axis, std::size_t rank, std::int64_t extent);
  /// The same position for every reader.
  static Index fixed(std::int64_t position, std::size_t rank, std::int64_t extent);

  /// The value before the edge rules, which may lie outside the axis.
  std::int64_t raw(const Shape& position) const;
  /// Brings a raw value inside the axis by the edge rules.
  std::int64_t resolve(std::int64_t raw) const;
  /// The raw values that a reader of this shape produces.
  Interval range(const Shape& reader) const;
  bool stays_inside(const Shape& reader) const;
  /// Whether the raw value is the reader's position on `axis`, plus the offset.
  bool follows(std::size_t axis) const;
  /// Takes out of the division, and out of a cyclic axis, the terms that make no difference there.
  void simplify(const Shape& reader);

  bool operator==(const Index&) const = default;
};

using Indices = std::vector<Index>;

/// Reads a source of this shape at the reader's own position.
Indices identity_indices(const Shape& shape);

/// Reads element `(first + i) / step` of a source, in C order, at element i of the reader.
Indices unravelled(const Shape& source, const Shape& reader, std::int64_t first = 0,
                   std::int64_t step = 1);

/// Whether the indices have the axes of their source, and so are no view of it.
bool match_axes(const Indices& indices, const Shape& source);

/// `inner` as seen by a reader of shape `reader` that reaches inner's reader through `outer`.
/// Nothing if edge rules keep the two from being one affine index.
std::optional<Index> compose(const Index& inner, const Indices& outer, const Shape& reader);

}  // namespace pinion::ir
