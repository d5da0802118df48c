// An array in a file, of which a part can be read without the rest.
#pragma once

#include <optional>
#include <pinion/array.hpp>
#include <string>
#include <vector>

#include "core/fields/box.hpp"

namespace pinion::io {

/// The kind of data that a file's values came from, which decides how they fit a field.
enum class Origin : std::uint8_t {
  numbers,
  bytes,  ///< Unsigned 8-bit numbers.
  table,  ///< Its shape is [rows, columns].
  grey_image,
  color_image,  ///< Its last axis is RGB.
};

/// The positions that a selection takes along one axis.
struct Slice {
  std::int64_t first = 0;
  std::int64_t step = 1;
  std::int64_t count = 1;
  /// Whether one position was picked, so that the result lacks the axis.
  bool is_dropped = false;
  /// A range of longitudes may go past the end of its axis, and on from the start. Its coordinates
  /// are then moved by this many degrees, and by 360 more after the end.
  double longitude_shift = 0;
};

/// The coordinate of each position along one axis of a variable.
struct Coordinate {
  std::vector<double> values{};
  /// These are the attributes `units` and `calendar` of the CF conventions. Either may be empty.
  std::string units{};
  std::string calendar{};
  /// Whether the file marks the axis as time, by the attribute `axis` or `standard_name`.
  bool is_marked_as_time = false;
  /// The name of the array that has the values. If it is empty, the axis's name stands for it.
  std::string name{};
};

/// Every failure of a variable is an InputError.
class Variable {
 public:
  virtual ~Variable() = default;

  virtual Shape shape() const = 0;
  /// Returns the values in a box that lies within the shape, as an array of the shape `box.counts`.
  /// Packed numbers are unpacked, and missing ones are NaN.
  virtual Array read(const Box& box) const = 0;
  /// Returns all values. A variable that has them in memory gives them away.
  virtual Array read_all() && { return read({Shape(shape().size()), shape()}); }

  /// Tells the variable the shape of the field's array that it, or each of its frames, is meant
  /// for. Where the file leaves the shape open, it then takes that one.
  virtual void suit(const Shape& /*wanted*/) {}

  virtual Origin origin() const { return Origin::numbers; }
  /// Whether the first axis is stored last, so that reading one position of it is slow.
  virtual bool is_column_major() const { return false; }
  /// Returns the name of an axis, which is empty if the file gives none.
  virtual std::string axis_name(std::size_t /*axis*/) const { return {}; }
  virtual std::optional<Coordinate> coordinate(std::size_t /*axis*/) const { return std::nullopt; }
  /// Returns further coordinates along an axis, such as the time of each step.
  virtual std::vector<Coordinate> auxiliary_coordinates(std::size_t /*axis*/) const { return {}; }
  /// Returns the coordinates that have one value for the whole variable, such as a snapshot's time.
  virtual std::vector<Coordinate> scalar_coordinates() const { return {}; }
  /// Whether the values are the coordinates of the variable's only axis.
  virtual bool is_coordinate() const { return false; }
};

}  // namespace pinion::io
