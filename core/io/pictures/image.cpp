#include "core/io/pictures/image.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <limits>

#include "core/fields/encoding.hpp"
#include "core/support/messages.hpp"

namespace pinion {
namespace {

using Palette = std::array<std::array<std::uint8_t, 3>, 256>;

struct Colormap {
  std::string_view name;
  /// Evenly spaced colours.
  std::string_view stops;
};

/// The colour maps, which are sampled from Matplotlib's maps of the same names.
constexpr std::array<Colormap, 6> colormaps{{
    {"gray", "000000 ffffff "},
    {"viridis",
     "440154 470d60 48186a 482374 472d7b 453681 424086 3f4989 3b528b 375a8d 33638d "
     "2f6a8e 2c728e 297a8e 26818e 23898e 21908c 1f988b 1f9f88 21a685 28ae80 31b57b "
     "3ebc74 4cc26c 5dc963 6ece58 82d34c 96d83f abdc32 c0df24 d5e21a eae51a fde725 "},
    {"magma",
     "000004 030311 0a0822 130d33 1d1146 28115a 36106a 430f76 50127c 5d177f 691c81 "
     "762181 822681 8f2a81 9c2e7f a9327d b63779 c33b75 cf4170 db486a e65163 ee5c5e "
     "f5695c f9785d fb8761 fd9668 fea571 feb47b fec387 fed194 fde0a2 fceeb0 fcfdbf "},
    {"inferno",
     "000004 040312 0b0724 150b37 210c4a 2e0a5a 3c0965 4a0c6b 57106d 63146e 70196e "
     "7d1e6d 89226a 962766 a32b61 af315c bb3755 c63e4d d14644 db4f3b e35932 eb6528 "
     "f1711e f67f14 f98d0a fb9c06 fcab0f fbba1f f9ca32 f5d949 f2e865 f3f586 fcffa4 "},
    {"coolwarm",
     "3b4cc0 445acc 4d68d7 5775e1 6282ea 6c8ef1 779af7 82a5fb 8db0fe 98b9ff a3c2fe "
     "aec9fc b8d0f9 c2d5f4 ccd9ee d5dbe6 dddddd e5d8d1 ecd3c5 f1ccb9 f4c4ad f7bba0 "
     "f7b194 f7a687 f49a7b f18d6f ec7f63 e57058 de604d d55042 cb3e38 c0282f b40426 "},
    {"twilight",
     "e2d9e2 d6d7dd c3ced4 abc2cc 94b4c7 81a6c3 7297c1 6886be 6275ba 5f63b5 5e51ad "
     "5d3da1 592a8f 521b77 45135c 381146 2f1437 3a113a 4b1342 5f174a 741e4f 872750 "
     "983550 a64550 b25652 bb6858 c27c62 c78f72 cca388 d1b5a2 d8c6bd ded3d5 e2d9e2 "},
}};

Palette palette_of(const std::string& name) {
  const std::string wanted = lowercase(name) == "grey" ? "gray" : lowercase(name);
  const auto* map = std::ranges::find(colormaps, wanted, &Colormap::name);
  if (map == colormaps.end())
    reject("there is no colour map '{}'{}", name, suggestion(name, colormap_names()));
  const auto level_at = [&](std::size_t stop, std::size_t channel) {
    int level = 0;
    const char* digits = &map->stops[7 * stop + 2 * channel];
    std::from_chars(digits, digits + 2, level, 16);
    return level;
  };
  const std::size_t gaps = map->stops.size() / 7 - 1;
  Palette palette{};
  for (std::size_t entry = 0; entry < palette.size(); ++entry) {
    const double place = static_cast<double>(entry * gaps) / 255;
    const std::size_t stop = std::min(static_cast<std::size_t>(place), gaps - 1);
    for (std::size_t channel = 0; channel < 3; ++channel) {
      palette[entry][channel] = to_byte(std::lerp(
          level_at(stop, channel), level_at(stop + 1, channel), place - static_cast<double>(stop)));
    }
  }
  return palette;
}

ImageStyle::Slice slice_of(const FieldType& type, const ImageStyle& style) {
  auto [axis, index] = style.slice.value_or(ImageStyle::Slice{0, type.shape[0] / 2});
  if (axis < 0 || axis >= std::ssize(type.shape))
    reject("a slice's axis is from 0 to {}, but got {}", type.shape.size() - 1, axis);
  const std::int64_t length = type.shape[axis];
  if (index < -length || index >= length)
    reject("axis {} of a {} has no slice {}; use 0 to {}", axis, to_string(type), index,
           length - 1);
  return {axis, floor_mod(index, length)};
}

/// The points of a field that a picture shows.
struct ShownPoints {
  Shape shape;
  Shape strides;
  std::int64_t first = 0;
};

/// After the style's slice, further leading axes are cut in their middles.
ShownPoints shown_points(const FieldType& type, const ImageStyle& style) {
  ShownPoints shown{type.shape, Shape(type.shape.size(), 1)};
  for (std::size_t axis = type.shape.size() - 1; axis-- > 0;)
    shown.strides[axis] = shown.strides[axis + 1] * type.shape[axis + 1];
  while (shown.shape.size() > 2) {
    const auto [axis, index] = shown.shape == type.shape ? slice_of(type, style)
                                                         : ImageStyle::Slice{0, shown.shape[0] / 2};
    shown.first += index * shown.strides[axis];
    shown.shape.erase(shown.shape.begin() + axis);
    shown.strides.erase(shown.strides.begin() + axis);
  }
  return shown;
}

/// Calls `visit(point)` for the point behind each pixel, in order.
template <class Visit>
void for_each_pixel(const FieldType& type, const ImageStyle& style, const Visit& visit) {
  io::image_shape(type, style);
  const auto [shape, strides, first] = shown_points(type, style);
  for (std::int64_t row = 0; row < shape[0]; ++row) {
    for (std::int64_t column = 0; column < shape[1]; ++column)
      visit(static_cast<std::size_t>(first + row * strides[0] + column * strides[1]));
  }
}

/// The numbers to show: three for each pixel of an RGB image, and otherwise one.
std::vector<double> levels_of(const Array& values, const FieldType& type, const ImageStyle& style,
                              bool is_rgb) {
  const std::size_t reals =
      type.components() * parts_of(values.is_complex() ? Element::complex : Element::real);
  const bool is_magnitude = !is_rgb && (reals > 1 || style.magnitude);
  std::vector<double> levels;
  with_decoder<double>(view_of(values, type), [&](const auto& real_at) {
    for_each_pixel(type, style, [&](std::size_t point) {
      double length = 0;
      for (std::size_t k = point * reals; k < (point + 1) * reals; ++k) {
        if (is_magnitude)
          length = std::isunordered(length, real_at(k)) ? NAN : std::hypot(length, real_at(k));
        if (!is_magnitude) levels.push_back(real_at(k));
      }
      if (is_magnitude) levels.push_back(length);
    });
  });
  return levels;
}

/// A flat field has no range of its own, and is shown on [0, 1].
ImageStyle::Range own_range(const std::vector<double>& levels) {
  constexpr double infinity = std::numeric_limits<double>::infinity();
  ImageStyle::Range found{infinity, -infinity};
  for (const double level : levels) {
    if (std::isfinite(level)) found = {std::min(found.low, level), std::max(found.high, level)};
  }
  return found.low < found.high ? found : ImageStyle::Range{};
}

}  // namespace

std::vector<std::string> colormap_names() {
  std::vector<std::string> names;
  for (const Colormap& map : colormaps) names.emplace_back(map.name);
  return names;
}

Image render(const Array& values, const FieldType& type, const ImageStyle& style) {
  const Shape shape = io::image_shape(type, style);
  expect_array("the field", type, values);
  const bool is_rgb =
      type.shape.size() == 2 && type.tensor == Shape{3} && !values.is_complex() && !style.magnitude;
  const std::vector<double> levels = levels_of(values, type, style, is_rgb);
  const Palette palette = palette_of(is_rgb ? "gray" : style.colormap);
  const bool is_mapped = palette != palette_of("gray");

  Image image{shape[0], shape[1], is_rgb || is_mapped ? 3 : 1};
  if (style.range || !is_rgb) image.range = style.range ? *style.range : own_range(levels);
  image.samples.reserve(levels.size() * (is_mapped ? 3 : 1));
  for (const double level : levels) {
    // Halves have differences that cannot overflow.
    const double share =
        (level / 2 - image.range.low / 2) / (image.range.high / 2 - image.range.low / 2);
    const auto& colour =
        palette[static_cast<std::size_t>(share > 0 ? 255 * std::min(share, 1.0) + 0.5 : 0)];
    for (std::size_t channel = 0; channel < (is_mapped ? 3 : 1); ++channel)
      image.samples.push_back(std::isnan(level) ? 0 : colour[channel]);
  }
  return image;
}

Shape io::image_shape(const FieldType& type, const ImageStyle& style) {
  palette_of(style.colormap);
  if (const auto& range = style.range;
      range && !(std::isfinite(range->high - range->low) && range->low != range->high))
    reject("a range needs two different finite ends, but got {} and {}", range->low, range->high);
  if (type.shape.size() < 2)
    reject("an image needs a field with 2 or more axes, but this is a {}", to_string(type));
  return shown_points(type, style).shape;
}

void io::check_image_size(std::int64_t rows, std::int64_t columns) {
  constexpr std::int64_t longest_square_side = 16384;
  if (rows * columns > longest_square_side * longest_square_side) {
    reject("it has {} by {} pixels, and the limit is as many as {} by {}; save a .npy or HDF5 file",
           rows, columns, longest_square_side, longest_square_side);
  }
}

}  // namespace pinion
