// Reads the tags and the strips or tiles of a TIFF file's directories, through libtiff.
#pragma once

#include <tiffio.h>

#include <cstdarg>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "core/io/base/input_file.hpp"

namespace pinion::io {

/// One directory is the current one. Every failure is an InputError.
class TiffFile {
 public:
  explicit TiffFile(const std::filesystem::path& path);

  const InputFile& bytes() const { return file_; }

  /// Returns the position in the file of the current directory.
  std::uint64_t directory() const { return TIFFCurrentDirOffset(tiff_.get()); }
  void go_to(std::uint64_t directory);
  /// Returns false if the current directory is the last.
  bool go_to_next();

  /// Returns a tag of one number, which libtiff must keep in the type `T`.
  template <class T>
  T number(std::uint32_t tag, T otherwise) const {
    TIFFGetField(tiff_.get(), tag, &otherwise);
    return otherwise;
  }
  bool has(std::uint32_t tag) const;
  /// These return nothing for a tag that is absent, or has another type.
  std::string text(std::uint32_t tag) const;
  std::vector<double> doubles(std::uint32_t tag) const;
  std::vector<std::uint16_t> shorts(std::uint32_t tag) const;

  bool has_alpha() const;
  /// Returns red, green and blue in [0, 1] for each of a palette's entries.
  std::vector<double> palette() const;

  /// Whether a strip or tile was left out of the file, as GDAL does with empty ones.
  bool is_sparse(std::uint32_t chunk) const;
  /// Decodes a strip or tile of `size` bytes, into the host's byte order.
  Buffer decode(std::uint32_t chunk, std::size_t size);
  /// Does the same for an uncompressed one that lies `shift` bytes later than the directory says.
  Buffer decode_shifted(std::uint32_t chunk, std::size_t size, std::uint64_t shift);

 private:
  static int on_error(TIFF* tiff, void* self, const char* module, const char* format,
                      va_list arguments);
  static int on_warning(TIFF* tiff, void* self, const char* module, const char* format,
                        va_list arguments);
  /// Throws if a call to the library has failed, or has made up for data that it could not read.
  void check(bool has_succeeded);
  template <class T>
  std::span<const T> custom(std::uint32_t tag, TIFFDataType type) const;

  InputFile file_;
  /// The library's first error and last warning since `check`.
  std::string error_;
  std::string warning_;
  bool has_lost_data_ = false;
  /// Whether the library has replaced wrong sizes of strips. It gives 0 for those beyond the end.
  bool has_guessed_sizes_ = false;
  std::unique_ptr<TIFF, decltype(&TIFFCleanup)> tiff_{nullptr, TIFFCleanup};
};

}  // namespace pinion::io
