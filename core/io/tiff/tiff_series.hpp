// Groups the pages of a TIFF file into arrays, by the shapes that ImageJ, tifffile and OME declare.
#pragma once

#include "core/io/tiff/tiff_page.hpp"

namespace pinion::io {

/// Pages of one layout that make up an array.
struct TiffSeries {
  PageLayout layout;
  /// The position of each page's directory, in C order. If there are fewer than the axes need, the
  /// only one describes the first page, and the others follow that page's data.
  std::vector<std::uint64_t> directories{};
  /// The lengths of the axes along which the pages are stacked.
  Shape stack{};
  /// The shape of one page in the array that tifffile saved, which may have axes of length 1.
  std::optional<Shape> saved_page{};
  bool is_from_imagej = false;
};

/// Returns at least one series. Overviews, thumbnails and masks are left out.
std::vector<TiffSeries> find_series(TiffFile& file);

}  // namespace pinion::io
