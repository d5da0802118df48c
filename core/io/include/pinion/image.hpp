// Draws fields as pictures.
#pragma once

#include <cstdint>
#include <optional>
#include <pinion/array.hpp>
#include <string>
#include <vector>

namespace pinion {

struct ImageStyle {
  struct Range {
    double low = 0;
    double high = 1;
  };

  struct Slice {
    int axis = 0;
    /// The position along the axis. A negative index counts from the end.
    std::int64_t index = 0;
  };

  /// The name of the colour map, which must be one of `colormap_names()`.
  std::string colormap = "gray";
  /// The values at the two ends of the colour map. The default is the picture's least and greatest
  /// finite values, or 0 and 1 for RGB.
  std::optional<Range> range{};
  /// The plane to show of a field with three axes. The default is the middle of the first axis.
  std::optional<Slice> slice{};
  /// Shows a 2-D field of 3-vectors by its magnitude, like any other vector or complex field, and
  /// not as RGB.
  bool magnitude = false;
};

struct Image {
  std::int64_t rows = 0;
  std::int64_t columns = 0;
  /// The samples of each pixel: 1 for grey, or 3 for RGB.
  std::int64_t channels = 1;
  std::vector<std::uint8_t> samples{};
  /// The values at the two ends of the colour map with which the image was drawn.
  ImageStyle::Range range{};
};

std::vector<std::string> colormap_names();

/// Draws the values of a field that has two or three axes. NaN is drawn black.
Image render(const Array& values, const FieldType& type, const ImageStyle& style = {});

/// Encodes an image as the bytes of a PNG file.
std::string to_png(const Image& image);

}  // namespace pinion
