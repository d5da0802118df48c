// Index arithmetic: where in the field a vector of cells lies, and where its loads land.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/ir/index.hpp"
#include "opencl/generator/code.hpp"
#include "opencl/generator/dialect.hpp"
#include "optimizer/kernel/rows.hpp"

namespace pinion::opencl {

/// An integer expression, and the values that it can take. Known ranges remove border checks.
struct Position {
  std::string text;
  ir::Interval range;
};

/// One vector of cells along a row.
struct Site {
  enum Lanes : std::uint8_t {
    aligned,  ///< Side by side, from a multiple of their number. Any past the row's end are unused.
    adjacent,   ///< Side by side, and all within the row.
    scattered,  ///< Each wraps round the row's end by itself.
  };

  /// The first cell, inside the field. Axes past `lane_axis` are those of a fold.
  std::vector<Position> axes{};
  std::size_t lane_axis = 0;
  std::int64_t row_length = 1;
  Lanes lanes = aligned;
};

/// A C condition. Scalar ones that are known beforehand are "0" or "1".
struct Condition {
  std::string text;
  bool is_mask = false;
};

class Addressing {
 public:
  Addressing(Code& code, const Dialect& dialect, const optimizer::Target& target,
             std::string index_type)
      : code_(code), dialect_(dialect), target_(target), index_type_(std::move(index_type)) {}

  const std::string& index_type() const { return index_type_; }
  /// Says that a buffer has only some rows of its plane. Positions stay those of the whole.
  void hold(const std::string& buffer, const optimizer::Rows& rows) { held_[buffer] = rows; }
  /// A constant that holds an integer expression.
  std::string name(const std::string& hint, const std::string& expression);

  /// Brings a position inside an axis, by the edge rules of `index`.
  Position resolve(const Position& raw, const ir::Index& index);
  /// The same for a tile's own cells, which wrap round the field or else stop at its ends.
  Position settle(const Position& raw, std::int64_t extent, bool wraps);

  Position lane_position(const Site& site, std::int64_t lane);
  /// The affine value of `index` at one lane.
  Position raw(const ir::Index& index, const Site& site, std::int64_t lane);
  bool varies_by_lane(const ir::Index& index, const Site& site) const;

  /// Where the raw value of `index` lies in `wanted`.
  Condition within(const ir::Index& index, const Site& site, const ir::Interval& wanted);

  /// Joins a scalar condition for each lane into one mask.
  Condition mask_of(const std::vector<std::string>& tests, const std::string& hint);

  /// The elements of a buffer at `indices`: a vector, or a scalar if no index varies by lane.
  std::string read(const std::string& buffer, const Shape& shape, const ir::Indices& indices,
                   const Site& site);
  /// These two bring a position that is computed at run time inside an axis.
  std::string clamp_real(const std::string& position, std::int64_t extent);
  std::string clamp_integer(const std::string& position, std::int64_t extent);
  /// Returns one element of a buffer, at positions that are inside it.
  std::string element(const std::string& buffer, const Shape& shape,
                      const std::vector<std::string>& positions);
  /// The address of the first cell of a site.
  std::string pointer(const std::string& buffer, const Shape& shape, const Site& site);
  /// Stores a vector at a site that is aligned.
  void write(const std::string& buffer, const Shape& shape, const Site& site,
             const std::string& value);

 private:
  std::string clamping_zero();
  /// `view` is the shape that the positions are in.
  std::string offset(const std::string& buffer, const Shape& shape, const Shape& view,
                     std::vector<std::string> positions);
  std::string offset(const std::string& buffer, const Shape& shape, const ir::Indices& indices,
                     const Site& site, std::int64_t lane);
  std::string local_row(const Shape& shape, const optimizer::Rows& held, const std::string& row);
  std::optional<std::string> read_whole(const std::string& buffer, const Shape& shape,
                                        const ir::Indices& indices, const Site& site);
  bool runs_along_row(const ir::Indices& indices, const Site& site) const;

  Code& code_;
  const Dialect& dialect_;
  const optimizer::Target& target_;
  std::string index_type_;
  std::map<std::string, optimizer::Rows> held_;
};

}  // namespace pinion::opencl
