// Finds the positions along an axis that have given coordinates or dates.
#pragma once

#include "core/io/variables/variable.hpp"

namespace pinion::io {

/// Formats a value of a coordinate for a message, with its date if it has one.
std::string text_of(const Coordinate& coordinate, double value);

bool is_longitude(const Coordinate& coordinate);

/// Returns all of an axis's coordinates, each with a name. The axis's own comes first.
std::vector<Coordinate> coordinates_of(const Variable& variable, std::size_t axis);

/// Returns the coordinate with this name, and its axis. "time" also finds one that is marked as
/// time.
std::pair<std::size_t, Coordinate> find_coordinate(const Variable& variable,
                                                   const std::string& name);

/// `wanted` is one value, or a range "A:B" that includes both ends, either of which may be left
/// out.
Slice slice_by_coordinate(const Coordinate& coordinate, std::string_view wanted);

/// Picks the position whose coordinate is nearest to a number or a date.
Slice slice_by_nearest(const Coordinate& coordinate, std::string_view wanted);

}  // namespace pinion::io
