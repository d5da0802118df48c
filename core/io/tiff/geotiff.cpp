#include "core/io/tiff/geotiff.hpp"

namespace pinion::io {
namespace {

constexpr std::uint32_t pixel_scale_tag = 33550;
constexpr std::uint32_t tie_point_tag = 33922;
constexpr std::uint32_t transformation_tag = 34264;
constexpr std::uint32_t geo_keys_tag = 34735;

/// Whether whole positions in the raster are the centres of pixels, and not their corners.
bool pixel_is_point(const TiffFile& file) {
  constexpr std::uint16_t raster_type_key = 1025;
  const std::vector<std::uint16_t> keys = file.shorts(geo_keys_tag);
  for (std::size_t at = 4; at + 4 <= keys.size(); at += 4) {
    if (keys[at] == raster_type_key) return keys[at + 3] == 2;
  }
  return false;
}

}  // namespace

bool has_geo_tags(const TiffFile& file) {
  for (const std::uint32_t tag :
       {pixel_scale_tag, tie_point_tag, transformation_tag, geo_keys_tag, gdal_no_data_tag}) {
    if (file.has(tag)) return true;
  }
  const std::string metadata = file.text(gdal_metadata_tag);
  return metadata.find(R"(role="scale")") != std::string::npos ||
         metadata.find(R"(role="offset")") != std::string::npos;
}

std::optional<EvenAxis> geo_axis(const TiffFile& file, bool is_x) {
  const std::vector<double> scale = file.doubles(pixel_scale_tag);
  const std::vector<double> tie = file.doubles(tie_point_tag);
  const std::vector<double> matrix = file.doubles(transformation_tag);
  const std::size_t axis = is_x ? 0 : 1;
  double start = 0;
  double spacing = 0;
  if (scale.size() >= 2 && tie.size() >= 6) {
    spacing = is_x ? scale[0] : -scale[1];
    start = tie[3 + axis] - tie[axis] * spacing;
  } else if (matrix.size() == 16 && matrix[1] == 0 && matrix[4] == 0) {
    spacing = matrix[5 * axis];
    start = matrix[4 * axis + 3];
  }
  if (spacing == 0 || file.number<std::uint16_t>(TIFFTAG_ORIENTATION, 1) != ORIENTATION_TOPLEFT)
    return std::nullopt;
  return EvenAxis{file.number<std::uint32_t>(is_x ? TIFFTAG_IMAGEWIDTH : TIFFTAG_IMAGELENGTH, 0),
                  pixel_is_point(file) ? start : start + spacing / 2, spacing};
}

}  // namespace pinion::io
