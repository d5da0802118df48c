// Index arithmetic: where in the field a vector of cells lies, and where its loads land.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/ir/node.hpp"
#include "opencl/generator/code.hpp"
#include "opencl/generator/dialect.hpp"
#include "optimizer/kernel/region.hpp"

namespace pinion::opencl {

/// An integer expression, and the values that it can take. Known ranges remove border checks.
struct Position {
  std::string text;
  ir::Interval range;
};

/// One vector of cells along a row.
struct Site {
  enum Lanes : std::uint8_t {
    aligned,    ///< Consecutive, from a multiple of the width. Lanes past the row are unused.
    adjacent,   ///< Consecutive, and all within the row.
    scattered,  ///< Each lane wraps around the row's end by itself.
  };

  /// The position of the first cell, which is inside the field. Axes past `lane_axis` are those of
  /// a fold.
  std::vector<Position> axes{};
  std::size_t lane_axis = 0;
  std::int64_t row_length = 1;
  Lanes lanes = aligned;
  /// For the `starts` of a point list, a quick test that is false only if no point lies here.
  std::map<ir::NodeId, std::string> may_have_points{};

  /// Returns the site of a vector that its tile owns. That is always aligned, and its lanes past
  /// the row count for nothing, even where the row wraps around.
  Site as_owned() const { return {axes, lane_axis, row_length}; }
};

/// A C condition. A scalar one that is known while generating is "0" or "1".
struct Condition {
  std::string text;
  bool is_mask = false;
};

/// Writes the integer expressions for positions, border tests and addresses.
class Addressing {
 public:
  Addressing(Code& code, const Dialect& dialect, const optimizer::Target& target,
             std::string index_type)
      : code_(code), dialect_(dialect), target_(target), index_type_(std::move(index_type)) {}

  const std::string& index_type() const { return index_type_; }
  /// Records which part of its plane a buffer has. Positions still count in the whole plane.
  void set_local_ranges(const std::string& buffer, const optimizer::LocalRanges& local) {
    local_ranges_[buffer] = local;
  }
  /// Records that a buffer holds the codes of a format. They are read and written as they are.
  void set_format(const std::string& buffer, const NumberFormat& format) {
    formats_[buffer] = format;
  }
  /// Returns the name of a constant that holds an integer expression.
  std::string name(const std::string& hint, const std::string& expression);

  /// Brings a position inside an axis, by the edge rules of `index`.
  Position resolve(const Position& raw, const ir::Index& index);
  /// Brings a tile's own cell inside an axis, by wrapping it around or else by clamping it.
  Position bring_inside(const Position& raw, std::int64_t extent, bool wraps);

  Position lane_position(const Site& site, std::int64_t lane);
  /// Returns the value of `index` at one lane, before its edge rules.
  Position raw(const ir::Index& index, const Site& site, std::int64_t lane);
  bool varies_by_lane(const ir::Index& index, const Site& site) const;

  /// Returns the condition that the raw value of `index` lies in `wanted`.
  Condition within(const ir::Index& index, const Site& site, const ir::Interval& wanted);

  /// Joins a scalar condition for each lane into one mask.
  Condition mask_of(const std::vector<std::string>& tests, const std::string& hint);

  /// Returns the elements of a buffer at `indices`: a vector, or a scalar if no index varies by
  /// lane. `reads_far` says that the kernel needs several lanes of the vectors beside the site's.
  std::string read(const std::string& buffer, const Shape& shape, const ir::Indices& indices,
                   const Site& site, bool reads_far);
  /// Works like `read`, for a buffer that has only the first cells of the field that `indices`
  /// read. The edge rules apply at the ends of that field, and its other cells give any value.
  std::string read_part(const std::string& buffer, const Shape& shape, const ir::Indices& indices,
                        Site site, bool reads_far);
  /// These two bring a position that is computed at run time inside an axis.
  std::string clamp_real(const std::string& position, std::int64_t extent);
  std::string clamp_integer(const std::string& position, std::int64_t extent);
  /// Returns one element of a buffer, at positions that are inside it.
  std::string element(const std::string& buffer, const Shape& shape,
                      const std::vector<std::string>& positions);
  /// Returns the address of the first cell of a site.
  std::string pointer(const std::string& buffer, const Shape& shape, const Site& site);
  /// Stores a vector at a site that is aligned.
  void write(const std::string& buffer, const Shape& shape, const Site& site,
             const std::string& value);

 private:
  Dialect dialect_of(const std::string& buffer) const;
  std::string clamping_zero();
  /// Returns an element's offset in a buffer. The positions count in the shape `view`.
  std::string offset(const std::string& buffer, Shape shape, Shape view,
                     std::vector<std::string> positions);
  std::string offset(const std::string& buffer, const Shape& shape, const ir::Indices& indices,
                     const Site& site, std::int64_t lane);
  std::vector<std::string> positions(const ir::Indices& indices, const Site& site,
                                     std::int64_t lane);
  std::string local_position(const Shape& shape, std::size_t axis,
                             const optimizer::AxisRange& local, const std::string& position);
  /// Takes the lanes of a shifted vector from aligned ones, if the border allows that.
  std::optional<std::string> read_from_vectors(const std::string& buffer, const Shape& shape,
                                               const ir::Indices& indices, const Site& site);
  std::optional<std::string> read_whole(const std::string& buffer, const Shape& shape,
                                        const ir::Indices& indices, const Site& site);
  /// Whether some lane of a site may need one of an index's edge rules.
  bool meets_rule(const ir::Index& index, const Site& site);
  std::string read_part_by_lane(const std::string& buffer, const Shape& shape,
                                const ir::Indices& indices, const Site& site);
  bool runs_along_row(const ir::Indices& indices, const Site& site) const;

  Code& code_;
  const Dialect& dialect_;
  const optimizer::Target& target_;
  std::string index_type_;
  std::map<std::string, optimizer::LocalRanges> local_ranges_;
  std::map<std::string, NumberFormat> formats_;
};

}  // namespace pinion::opencl
