// What the tags of one TIFF directory say about its samples, and about the values that they mean.
#pragma once

#include <optional>

#include "core/io/tiff/tiff_file.hpp"
#include "core/io/variables/chunks.hpp"

namespace pinion::io {

/// The properties that the pages of one series share.
struct PageLayout {
  /// Reads the tags of the current directory.
  explicit PageLayout(const TiffFile& file);

  /// These are as stored, before the orientation is applied.
  std::int64_t rows;
  std::int64_t columns;
  std::int64_t samples;
  int bits;
  int format;
  int photometric;
  int orientation;
  /// Whether each sample of a pixel is in a plane of its own.
  bool is_planar;

  auto operator<=>(const PageLayout&) const = default;
};

/// Reads one page, as an array of the shape [rows, columns, samples].
class TiffPage {
 public:
  /// Opens the page of the current directory, or the one that follows it by `later` pages in a
  /// stack that has a single directory. Throws an InputError if such a page cannot be read.
  TiffPage(TiffFile& file, std::int64_t later);

  /// Returns the samples in a box, with those that GDAL's tags mark as missing or scaled converted.
  /// The page's directory must be the current one.
  Array read(const Box& box);

 private:
  struct Scaling {
    double scale = 1;
    double offset = 0;
  };

  void check_layout() const;
  void read_scalings();
  Block decode(const Shape& index) const;
  /// Converts the bytes of a strip or tile, in which each row starts at a whole byte.
  Array to_numbers(std::string_view bytes, const Shape& shape) const;
  std::int64_t row_bytes() const;
  bool is_missing(double number) const;

  TiffFile& file_;
  std::int64_t later_;
  PageLayout layout_;
  bool is_tiled_;
  Shape chunk_;
  ChunkReader chunks_;
  std::optional<double> no_data_;
  /// The scalings of the samples that have one.
  std::map<std::int64_t, Scaling> scalings_;
};

}  // namespace pinion::io
