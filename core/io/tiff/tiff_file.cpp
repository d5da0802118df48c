#include "core/io/tiff/tiff_file.hpp"

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstring>
#include <utility>

#include "core/support/host_memory.hpp"
#include "core/support/messages.hpp"

namespace pinion::io {
namespace {

std::string formatted(const char* format, va_list arguments) {
  std::array<char, 256> text{};
  std::vsnprintf(text.data(), text.size(), format, arguments);
  return text.data();
}

/// Whether the library goes on after this warning with pixels or tags that are not the file's.
bool means_lost_data(std::string_view module, std::string_view warning) {
  const auto has = [&](std::string_view words) {
    return warning.find(words) != std::string_view::npos;
  };
  return module == "JPEGLib" || module.starts_with("Fax") || module == "PackBitsDecode" ||
         has("Improper JPEG strip") || has("IO error") ||
         (has("Incorrect count") && (has("Offsets") || has("ByteCounts")));
}

std::string codec_name(std::uint16_t code) {
  if (const TIFFCodec* codec = TIFFFindCODEC(code)) return codec->name;
  switch (code) {
    case 33003:
    case 33004:
    case 33005:
    case 34712: return "JPEG 2000";
    case 34933: return "PNG";
    case 22610:
    case 34934: return "JPEG XR";
    case 50002:
    case 52546: return "JPEG XL";
    default: return fmt::format("method {}", code);
  }
}

}  // namespace

TiffFile::TiffFile(const std::filesystem::path& path) : file_(path) {
  // A mapped file would raise SIGBUS if another program shortened it.
  constexpr const char* unmapped = "rm";
#if TIFFLIB_VERSION >= 20221213
  const std::unique_ptr<TIFFOpenOptions, decltype(&TIFFOpenOptionsFree)> options(
      TIFFOpenOptionsAlloc(), TIFFOpenOptionsFree);
  TIFFOpenOptionsSetErrorHandlerExtR(options.get(), on_error, this);
  TIFFOpenOptionsSetWarningHandlerExtR(options.get(), on_warning, this);
  TIFFOpenOptionsSetMaxSingleMemAlloc(options.get(), physical_bytes() / 2);
  tiff_.reset(TIFFFdOpenExt(file_.descriptor(), "TIFF", unmapped, options.get()));
#else
  // Before libtiff 4.5, a file cannot have handlers of its own.
  TIFFSetErrorHandler(nullptr);
  TIFFSetWarningHandler(nullptr);
  tiff_.reset(TIFFFdOpen(file_.descriptor(), "TIFF", unmapped));
#endif
  check(tiff_ != nullptr);
}

int TiffFile::on_error(TIFF* /*tiff*/, void* self, const char* /*module*/, const char* format,
                       va_list arguments) {
  std::string& error = static_cast<TiffFile*>(self)->error_;
  if (error.empty()) error = formatted(format, arguments);
  return 1;
}

int TiffFile::on_warning(TIFF* /*tiff*/, void* self, const char* module, const char* format,
                         va_list arguments) {
  TiffFile& file = *static_cast<TiffFile*>(self);
  if (file.has_lost_data_) return 1;
  file.warning_ = formatted(format, arguments);
  if (file.warning_.ends_with("calculating from imagelength")) file.has_guessed_sizes_ = true;
  file.has_lost_data_ = means_lost_data(module == nullptr ? "" : module, file.warning_);
  return 1;
}

void TiffFile::check(bool has_succeeded) {
  const std::string error = std::exchange(error_, {});
  const std::string warning = std::exchange(warning_, {});
  if (!std::exchange(has_lost_data_, false) && has_succeeded) return;
  const std::string& cause = error.empty() ? warning : error;
  reject("it is a TIFF file that is damaged or cut short{}",
         cause.empty() ? "" : " (" + cause + ")");
}

void TiffFile::go_to(std::uint64_t directory) {
  if (directory != this->directory()) check(TIFFSetSubDirectory(tiff_.get(), directory) != 0);
}

bool TiffFile::go_to_next() {
  if (TIFFLastDirectory(tiff_.get()) != 0) return false;
  check(TIFFReadDirectory(tiff_.get()) != 0);
  return true;
}

template <class T>
std::span<const T> TiffFile::custom(std::uint32_t tag, TIFFDataType type) const {
  // How a tag is returned depends on whether this release of the library knows it.
  const TIFFField* field = TIFFFindField(tiff_.get(), tag, TIFF_ANY);
  if (field == nullptr || TIFFFieldDataType(field) != type) return {};
  const T* values = nullptr;
  std::uint32_t count = 0;
  if (TIFFFieldPassCount(field) == 0) {
    if (type == TIFF_ASCII && TIFFGetField(tiff_.get(), tag, &values) != 0)
      count = std::strlen(reinterpret_cast<const char*>(values));
  } else if (TIFFFieldReadCount(field) == TIFF_VARIABLE2) {
    TIFFGetField(tiff_.get(), tag, &count, &values);
  } else {
    std::uint16_t short_count = 0;
    TIFFGetField(tiff_.get(), tag, &short_count, &values);
    count = short_count;
  }
  return {values, values == nullptr ? 0 : count};
}

bool TiffFile::has(std::uint32_t tag) const {
  const int count = TIFFGetTagListCount(tiff_.get());
  for (int k = 0; k < count; ++k) {
    if (TIFFGetTagListEntry(tiff_.get(), k) == tag) return true;
  }
  return false;
}

std::string TiffFile::text(std::uint32_t tag) const {
  const std::span<const char> found = custom<char>(tag, TIFF_ASCII);
  return {found.begin(), std::ranges::find(found, '\0')};
}

std::vector<double> TiffFile::doubles(std::uint32_t tag) const {
  const std::span<const double> found = custom<double>(tag, TIFF_DOUBLE);
  return {found.begin(), found.end()};
}

std::vector<std::uint16_t> TiffFile::shorts(std::uint32_t tag) const {
  const std::span<const std::uint16_t> found = custom<std::uint16_t>(tag, TIFF_SHORT);
  return {found.begin(), found.end()};
}

bool TiffFile::has_alpha() const {
  std::uint16_t count = 0;
  const std::uint16_t* kinds = nullptr;
  return TIFFGetField(tiff_.get(), TIFFTAG_EXTRASAMPLES, &count, &kinds) != 0 && count == 1 &&
         kinds[0] != EXTRASAMPLE_UNSPECIFIED;
}

std::vector<double> TiffFile::palette() const {
  const std::uint16_t* red = nullptr;
  const std::uint16_t* green = nullptr;
  const std::uint16_t* blue = nullptr;
  if (TIFFGetField(tiff_.get(), TIFFTAG_COLORMAP, &red, &green, &blue) == 0)
    reject("it is a damaged TIFF file: its palette is missing");
  std::vector<double> levels;
  unsigned used_bits = 0;
  for (int k = 0; k < 1 << number<std::uint16_t>(TIFFTAG_BITSPERSAMPLE, 1); ++k) {
    for (const std::uint16_t level : {red[k], green[k], blue[k]}) {
      levels.push_back(level);
      used_bits |= level;
    }
  }
  // Levels have 16 bits, but many writers put an 8-bit level in just one of the two bytes.
  const double white = used_bits <= 0xFF ? 0xFF : ((used_bits & 0xFF) == 0 ? 0xFF00 : 0xFFFF);
  for (double& level : levels) level /= white;
  return levels;
}

bool TiffFile::is_sparse(std::uint32_t chunk) const {
  int has_failed = 0;
  return TIFFGetStrileByteCountWithErr(tiff_.get(), chunk, &has_failed) == 0 && has_failed == 0 &&
         TIFFGetStrileOffset(tiff_.get(), chunk) == 0 && !has_guessed_sizes_;
}

Buffer TiffFile::decode(std::uint32_t chunk, std::size_t size) {
  TIFF* tiff = tiff_.get();
  const auto compression = number<std::uint16_t>(TIFFTAG_COMPRESSION, COMPRESSION_NONE);
  if (TIFFIsCODECConfigured(compression) == 0) {
    reject(
        "it is compressed by {}, which this machine's libtiff lacks; save it with Deflate or LZW",
        codec_name(compression));
  }
  if (compression == COMPRESSION_JPEG) TIFFSetField(tiff, TIFFTAG_JPEGCOLORMODE, JPEGCOLORMODE_RGB);
  // The library would read an uncompressed chunk from the file's header, or beyond the chunk's end.
  const std::uint64_t offset = TIFFGetStrileOffset(tiff, chunk);
  const std::uint64_t stored = TIFFGetStrileByteCount(tiff, chunk);
  file_.expect(offset, compression == COMPRESSION_NONE ? size : stored);
  check(offset != 0 && (compression != COMPRESSION_NONE || stored >= size));

  Buffer bytes(size);
  const auto read = TIFFIsTiled(tiff) != 0 ? TIFFReadEncodedTile : TIFFReadEncodedStrip;
  const tmsize_t count = read(tiff, chunk, bytes.data(), static_cast<tmsize_t>(size));
  check(std::cmp_equal(count, size) && error_.empty());
  return bytes;
}

Buffer TiffFile::decode_shifted(std::uint32_t chunk, std::size_t size, std::uint64_t shift) {
  Buffer stored = file_.read(TIFFGetStrileOffset(tiff_.get(), chunk) + shift, size);
  Buffer bytes(size);
  const auto count = static_cast<tmsize_t>(size);
  check(TIFFReadFromUserBuffer(tiff_.get(), chunk, stored.data(), count, bytes.data(), count) != 0);
  return bytes;
}

}  // namespace pinion::io
