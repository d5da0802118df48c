// Loads arrays from files of any format.
#pragma once

#include <pinion/files.hpp>

#include "core/circuit/large_array.hpp"
#include "core/io/reading/source.hpp"
#include "core/io/variables/variable.hpp"

namespace pinion::io {

/// A file's values, and the kind of data that they came from, which decides how they fit a field.
struct Loaded {
  Array values{};
  Origin origin = Origin::numbers;
  /// If given, it takes the place of `values`, and has the shape of the field if there is one.
  std::optional<detail::LargeArray> large{};
};

/// `type` is the field that the values are for, if there is one. Raw numbers take its shape.
Loaded load(const Source& source, const FieldType* type = nullptr,
            LargeArrays large = LargeArrays::loaded);

/// Whether a shape is that of the field's array, perhaps with more axes of length 1.
bool fits_without_extra_axes(const Shape& shape, const FieldType& type);

/// Returns the loaded values for a caller that has no field type to fit them to. A table of one row
/// or one column loses that axis.
Array plain(Loaded loaded);

/// Converts the loaded values for a field of this type, where that loses nothing. Otherwise it
/// returns what `plain` does.
Array fitted(Loaded loaded, const FieldType& type);

/// Returns the luminance of an array whose last axis is RGB, by the weights of Rec. 709.
Array luminance_of(const Array& colors);

}  // namespace pinion::io
