// The tags that GeoTIFF and GDAL add to TIFF.
#pragma once

#include "core/io/tiff/tiff_file.hpp"
#include "core/io/variables/even_axis.hpp"

namespace pinion::io {

// Older releases of libtiff do not name these.
constexpr std::uint32_t gdal_metadata_tag = 42112;
constexpr std::uint32_t gdal_no_data_tag = 42113;

/// Whether the tags of the current directory show that it has a raster of data, and not a picture.
bool has_geo_tags(const TiffFile& file);

/// Returns the coordinates of the centres of the current directory's columns, or of its rows.
/// A rotated grid has none.
std::optional<EvenAxis> geo_axis(const TiffFile& file, bool is_x);

}  // namespace pinion::io
