// Whole arrays from files of any format.
#pragma once

#include <pinion/array.hpp>

#include "core/io/source.hpp"

namespace pinion::io {

struct Loaded {
  enum Origin : std::uint8_t {
    numbers,
    bytes,  ///< Unsigned 8-bit numbers.
    table,  ///< Its shape is [rows, columns].
    grey_image,
    color_image,  ///< Its last axis is RGB.
  };

  Array values{};
  Origin origin = numbers;
  /// A table's header.
  std::vector<std::string> names{};
};

Loaded load(const Source& source);

/// As an array of its own: a table of one row or column loses that axis.
Array plain(Loaded loaded);

/// As a value for a field of this type, as far as nothing is lost by that.
Array fitted(Loaded loaded, const FieldType& type);

/// Of an array whose last axis is RGB, by the weights of Rec. 709.
Array luminance_of(const Array& colors);

/// The same elements.
Array with_shape(const Array& array, Shape shape);

}  // namespace pinion::io
