// Pictures of fields.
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
    /// A negative one counts from the end.
    std::int64_t index = 0;
  };

  /// One of `colormap_names`.
  std::string colormap = "gray";
  /// The values at the two ends of the map. Without it, the least and the greatest finite ones, or
  /// for RGB 0 and 1.
  std::optional<Range> range{};
  /// Of a field with three axes. Without it, the middle of the first.
  std::optional<Slice> slice{};
  /// Shows a 2-D field of 3-vectors by its magnitude, like any other vector or complex field, and
  /// not as RGB.
  bool magnitude = false;
};

struct Image {
  std::int64_t rows = 0;
  std::int64_t columns = 0;
  /// 1 for grey, or 3.
  std::int64_t channels = 1;
  std::vector<std::uint8_t> samples{};
  /// The one that was used.
  ImageStyle::Range range{};
};

std::vector<std::string> colormap_names();

/// The field needs two or three axes. NaN is black.
Image render(const Array& values, const FieldType& type, const ImageStyle& style = {});

/// The bytes of a PNG file.
std::string to_png(const Image& image);

}  // namespace pinion
