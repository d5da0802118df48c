#include "core/io/pictures/jpeg.hpp"

#include <array>
#include <csetjmp>
#include <cstdio>

#include "core/io/pictures/image.hpp"
#include "core/support/messages.hpp"

// jpeglib.h needs FILE to be declared first.
#include <jpeglib.h>
// jerror.h needs the settings that jpeglib.h defines.
#include <jerror.h>

namespace pinion::io {
namespace {

/// Returns the orientation, from 1 to 8, in the first directory of an Exif block.
int orientation_in(std::string_view block) {
  constexpr std::string_view mark{"Exif\0\0", 6};
  constexpr std::size_t orientation_tag = 0x112;
  if (!block.starts_with(mark)) return 1;
  block.remove_prefix(mark.size());
  const auto number_at = [&](std::size_t at, std::size_t bytes) {
    std::size_t value = 0;
    for (std::size_t k = 0; k < bytes && at + bytes <= block.size(); ++k)
      value = value << 8 |
              static_cast<unsigned char>(block[at + (block[0] == 'M' ? k : bytes - 1 - k)]);
    return value;
  };
  const std::size_t directory = number_at(4, 4);
  for (std::size_t k = 0; k < number_at(directory, 2); ++k) {
    const std::size_t entry = directory + 2 + 12 * k;
    const std::size_t value = number_at(entry + 8, 2);
    if (number_at(entry, 2) == orientation_tag && value >= 1 && value <= 8)
      return static_cast<int>(value);
  }
  return 1;
}

/// The library reports errors by longjmp: all state lives in members, which that leaves intact.
class JpegDecoder {
 public:
  explicit JpegDecoder(std::string_view bytes) : bytes_(bytes) {
    jpeg_.err = jpeg_std_error(&errors_);
    jpeg_.client_data = this;
    errors_.error_exit = fail;
    // After a warning, such as of an early end, the library would make up the pixels.
    errors_.emit_message = [](j_common_ptr jpeg, int level) {
      if (level < 0 && !static_cast<JpegDecoder*>(jpeg->client_data)->is_harmless()) fail(jpeg);
    };
  }
  ~JpegDecoder() { jpeg_destroy_decompress(&jpeg_); }
  JpegDecoder(const JpegDecoder&) = delete;
  JpegDecoder& operator=(const JpegDecoder&) = delete;

  Array decode() {
    if (!read_samples()) reject("it is a damaged JPEG file ({})", problem_.data());
    const std::int64_t height = jpeg_.output_height;
    const std::int64_t width = jpeg_.output_width;
    const std::int64_t channels = jpeg_.output_components;
    const bool transposes = orientation_ >= 5;
    const bool flips_rows =
        orientation_ == 3 || orientation_ == 4 || orientation_ == 6 || orientation_ == 7;
    const bool flips_columns = orientation_ == 2 || orientation_ == 3 || orientation_ >= 7;

    std::vector<double> values(samples_.size());
    for (std::int64_t at = 0; at < std::ssize(samples_); ++at) {
      std::int64_t row = at / channels / width;
      std::int64_t column = at / channels % width;
      if (flips_rows) row = height - 1 - row;
      if (flips_columns) column = width - 1 - column;
      const std::int64_t pixel = transposes ? column * height + row : row * width + column;
      values[pixel * channels + at % channels] = samples_[at] / 255.0;
    }
    Shape shape = transposes ? Shape{width, height} : Shape{height, width};
    if (channels > 1) shape.push_back(channels);
    return {std::move(shape), std::move(values)};
  }

 private:
  bool read_samples() {
    if (setjmp(way_back_) != 0) return false;
    jpeg_create_decompress(&jpeg_);
    jpeg_mem_src(&jpeg_, reinterpret_cast<const unsigned char*>(bytes_.data()), bytes_.size());
    jpeg_save_markers(&jpeg_, JPEG_APP0 + 1, 0xFFFF);
    jpeg_read_header(&jpeg_, TRUE);
    check_image_size(jpeg_.image_height, jpeg_.image_width);
    if (jpeg_.num_components > 3) reject("it is a CMYK image; save it as RGB");
    for (jpeg_saved_marker_ptr block = jpeg_.marker_list; block != nullptr && orientation_ == 1;
         block = block->next)
      orientation_ =
          orientation_in({reinterpret_cast<const char*>(block->data), block->data_length});

    jpeg_start_decompress(&jpeg_);
    const std::size_t row_length = std::size_t{jpeg_.output_width} * jpeg_.output_components;
    while (jpeg_.output_scanline < jpeg_.output_height) {
      samples_.resize(samples_.size() + row_length);
      JSAMPROW row = &samples_[samples_.size() - row_length];
      jpeg_read_scanlines(&jpeg_, &row, 1);
    }
    return true;
  }

  /// Whether the latest warning leaves the pixels right. Stray bytes after some pixels are a sign
  /// of damage, unless they are padding.
  bool is_harmless() const {
    const int code = errors_.msg_code;
    if (code != JWRN_EXTRANEOUS_DATA) return code == JWRN_JFIF_MAJOR || code == JWRN_NOT_SEQUENTIAL;
    const std::string_view before = bytes_.substr(0, bytes_.size() - jpeg_.src->bytes_in_buffer);
    const auto count = static_cast<std::size_t>(errors_.msg_parm.i[0]);
    return jpeg_.input_scan_number == 0 ||
           (before.size() >= count &&
            before.substr(before.size() - count).find_first_not_of('\0') == std::string_view::npos);
  }

  static void fail(j_common_ptr jpeg) {
    auto* self = static_cast<JpegDecoder*>(jpeg->client_data);
    jpeg->err->format_message(jpeg, self->problem_.data());
    std::longjmp(self->way_back_, 1);
  }

  std::string_view bytes_;
  jpeg_decompress_struct jpeg_{};
  jpeg_error_mgr errors_{};
  std::jmp_buf way_back_{};
  std::array<char, JMSG_LENGTH_MAX> problem_{};
  std::vector<JSAMPLE> samples_;
  int orientation_ = 1;
};

}  // namespace

bool is_jpeg(std::string_view bytes) { return bytes.starts_with("\xFF\xD8\xFF"); }

Array decode_jpeg(std::string_view bytes) { return JpegDecoder(bytes).decode(); }

}  // namespace pinion::io
