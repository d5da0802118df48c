// Loads whole arrays from files of any format.
#pragma once

#include <pinion/array.hpp>

#include "core/io/reading/source.hpp"
#include "core/io/variables/variable.hpp"

namespace pinion::io {

/// A file's values, and the kind of data that they came from, which decides how they fit a field.
struct Loaded {
  Array values{};
  Origin origin = Origin::numbers;
  /// The names in a table's header.
  std::vector<std::string> names{};
  /// The message of `Table::missing_row`.
  std::string missing_row{};
  /// MATLAB gives every array two axes or more, so there a vector has an axis of length 1.
  bool is_from_matlab = false;
};

Loaded load(const Source& source);

/// Returns the loaded values for a caller that has no field type to fit them to. A table of one row
/// or one column loses that axis.
Array plain(Loaded loaded);

/// Converts the loaded values for a field of this type, where that loses nothing. Otherwise it
/// returns what `plain` does.
Array fitted(Loaded loaded, const FieldType& type);

/// Returns the luminance of an array whose last axis is RGB, by the weights of Rec. 709.
Array luminance_of(const Array& colors);

/// Returns a copy of an array's elements with another shape.
Array with_shape(const Array& array, Shape shape);

}  // namespace pinion::io
