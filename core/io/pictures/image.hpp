#pragma once

#include <pinion/image.hpp>

namespace pinion::io {

/// Returns the rows and columns of the image that `render` would make. Throws if `render` would
/// refuse the field or the style.
Shape image_shape(const FieldType& type, const ImageStyle& style);

/// Refuses an image whose file declares too large a size, before any memory is allocated for it.
void check_image_size(std::int64_t rows, std::int64_t columns);

}  // namespace pinion::io
