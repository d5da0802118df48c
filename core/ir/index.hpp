// Affine indices, which say where a load reads.
#pragma once

#include <cstdint>
#include <optional>
#include <pinion/field_type.hpp>
#include <vector>

namespace pinion::ir {

/// Where a position past one end of an axis lands.
enum class Edge : std::uint8_t {
  any,  ///< Anywhere: either no reader gets there, or it discards the value.
  clamp,
  cyclic,
  reflect,  ///< A mirror image in which the edge cell repeats.
  mirror,   ///< A mirror image about the edge cell.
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

  /// Returns the index that equals a reader's position on one of its `rank` axes.
  static Index along(std::size_t axis, std::size_t rank, std::int64_t extent);
  /// Returns the index that is the same for every reader.
  static Index fixed(std::int64_t position, std::size_t rank, std::int64_t extent);

  /// Returns the value before the edge rules, which may lie outside the axis.
  std::int64_t raw(const Shape& position) const;
  /// Brings a raw value inside the axis by the edge rules.
  std::int64_t resolve(std::int64_t raw) const;
  /// Returns the lowest and highest raw value for a reader of this shape.
  Interval range(const Shape& reader) const;
  bool stays_inside(const Shape& reader) const;
  /// Whether the raw value is the reader's position on `axis`, plus the offset.
  bool follows(std::size_t axis) const;
  /// Returns the first axis of the reader on which the index depends, if there is one.
  std::optional<std::size_t> first_axis() const;
  /// Drops the divisor, and the terms that are whole periods of a cyclic axis, where that changes
  /// no resolved value for a reader of this shape.
  void simplify(const Shape& reader);

  bool operator==(const Index&) const = default;
};

using Indices = std::vector<Index>;

/// Returns the indices that read a source of this shape at the reader's own position.
Indices identity_indices(const Shape& shape);

/// Returns the indices that broadcast a source to a reader, as NumPy does.
Indices stretching(const Shape& source, const Shape& reader);

/// Returns the indices with which element i of a reader gets element `(first + i) / step` of a
/// source, both counted in C order.
Indices unravelled(const Shape& source, const Shape& reader, std::int64_t first = 0,
                   std::int64_t step = 1);

/// Whether the indices stay inside their source, and each either is fixed or steps along an axis of
/// the reader that no other index steps along. Every axis of the reader that is longer than 1 must
/// have such an index, so that no cell is read twice.
bool is_slice(const Indices& indices, const Shape& reader);

/// Whether the indices' extents are the source's shape, and not a view of it as another shape.
bool match_axes(const Indices& indices, const Shape& source);

/// Joins two loads into one. A reader of shape `reader` loads a node at `outer`, and that node
/// loads its source at `inner`. Returns the index at which the reader can load the source directly,
/// or nothing if edge rules or a division keep that from being affine.
std::optional<Index> compose(const Index& inner, const Indices& outer, const Shape& reader);

}  // namespace pinion::ir
