#pragma once

#include <pinion/image.hpp>

namespace pinion::io {

/// The rows and columns that `render` gives. Throws if it would refuse the field or the style.
Shape image_shape(const FieldType& type, const ImageStyle& style);

/// Refuses an image that a file declares, before it takes any memory.
void check_image_size(std::int64_t rows, std::int64_t columns);

}  // namespace pinion::io
