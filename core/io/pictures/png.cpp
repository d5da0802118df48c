#include "core/io/pictures/png.hpp"

#include <png.h>

#include <algorithm>
#include <csetjmp>
#include <cstring>
#include <functional>

#include "core/io/base/input_stream.hpp"
#include "core/io/pictures/image.hpp"
#include "core/support/messages.hpp"

namespace pinion::io {
namespace {

/// libpng's simplified reader converts gamma, which would change the numbers, so this uses the
/// full one. It reports errors by longjmp: all state lives in members, which that leaves intact.
class Decoder {
 public:
  explicit Decoder(std::string_view bytes) : rest_(bytes), file_size_(bytes.size()) {}
  ~Decoder() { png_destroy_read_struct(&png_, &info_, nullptr); }
  Decoder(const Decoder&) = delete;
  Decoder& operator=(const Decoder&) = delete;

  Array decode() {
    if (!read_samples()) reject("it is a damaged PNG file ({})", problem_);
    Shape shape{png_get_image_height(png_, info_), png_get_image_width(png_, info_)};
    if (png_get_channels(png_, info_) == 3) shape.push_back(3);
    std::vector<double> values(samples_.size());
    std::ranges::transform(samples_, values.begin(), [](double sample) { return sample / 65535; });
    return {std::move(shape), std::move(values)};
  }

 private:
  bool read_samples() {
    if (setjmp(png_jmpbuf(png_)) != 0) return false;
    png_set_read_fn(png_, this, supply);
    png_read_info(png_, info_);
    const std::size_t height = png_get_image_height(png_, info_);
    check_image_size(png_get_image_height(png_, info_), png_get_image_width(png_, info_));
    constexpr std::size_t best_compression = 1100;
    if (png_get_rowbytes(png_, info_) * height > best_compression * file_size_) {
      png_error(png_, "too short for the size that it declares");
    }
    png_set_expand_16(png_);
    png_set_strip_alpha(png_);
    png_set_swap(png_);
    png_set_interlace_handling(png_);
    png_read_update_info(png_, info_);
    const std::size_t row_length = png_get_rowbytes(png_, info_) / 2;
    samples_.resize(row_length * height);
    for (std::size_t row = 0; row < height; ++row) {
      rows_.push_back(reinterpret_cast<png_bytep>(&samples_[row * row_length]));
    }
    png_read_image(png_, rows_.data());
    return true;
  }

  static void supply(png_structp png, png_bytep into, std::size_t count) {
    std::string_view& rest = static_cast<Decoder*>(png_get_io_ptr(png))->rest_;
    if (count > rest.size()) png_error(png, "cut short");
    std::memcpy(into, rest.data(), count);
    rest.remove_prefix(count);
  }

  static void fail(png_structp png, const char* message) {
    static_cast<Decoder*>(png_get_error_ptr(png))->problem_ = message;
    png_longjmp(png, 1);
  }

  std::string_view rest_;
  std::size_t file_size_;
  std::string problem_;
  std::vector<std::uint16_t> samples_;
  std::vector<png_bytep> rows_;
  png_structp png_ =
      png_create_read_struct(PNG_LIBPNG_VER_STRING, this, fail, [](png_structp, const char*) {});
  png_infop info_ = png_create_info_struct(png_);
};

/// Looks through the chunks before the pixels for one that counts several frames. `take(n)` returns
/// the next n bytes of the file.
bool declares_frames(const std::function<std::string(std::size_t)>& take) {
  const auto number_in = [](const std::string& bytes) {
    return png_get_uint_32(reinterpret_cast<png_const_bytep>(bytes.data()));
  };
  if (!is_png(take(8))) return false;
  for (std::string head; (head = take(8)).size() == 8 && !head.ends_with("IDAT");) {
    const std::string rest = take(std::size_t{number_in(head)} + 4);
    if (head.ends_with("acTL")) return rest.size() >= 4 && number_in(rest) > 1;
  }
  return false;
}

}  // namespace

bool is_animated_png(const std::filesystem::path& path) {
  InputStream stream(path);
  return declares_frames([&](std::size_t count) { return stream.take(count); });
}

bool is_png(std::string_view bytes) { return bytes.starts_with("\x89PNG"); }

Array decode_png(std::string_view bytes) {
  std::string_view rest = bytes;
  const auto take = [&](std::size_t count) {
    const std::string_view taken = rest.substr(0, count);
    rest.remove_prefix(taken.size());
    return std::string(taken);
  };
  if (declares_frames(take)) reject("it is an animated PNG, which cannot come through a pipe");
  return Decoder(bytes).decode();
}

}  // namespace pinion::io

std::string pinion::to_png(const Image& image) {
  if (std::ssize(image.samples) != image.rows * image.columns * image.channels ||
      (image.channels != 1 && image.channels != 3))
    reject("an image needs 1 or 3 samples for each of its pixels");
  png_image png{};
  png.version = PNG_IMAGE_VERSION;
  png.height = static_cast<png_uint_32>(image.rows);
  png.width = static_cast<png_uint_32>(image.columns);
  png.format = image.channels == 3 ? PNG_FORMAT_RGB : PNG_FORMAT_GRAY;
  png.flags = PNG_IMAGE_FLAG_FAST;
  png_alloc_size_t size = PNG_IMAGE_PNG_SIZE_MAX(png);
  std::string bytes(size, '\0');
  if (png_image_write_to_memory(&png, bytes.data(), &size, 0, image.samples.data(), 0, nullptr) ==
      0) {
    throw Error(fmt::format("cannot encode a PNG image: {}", png.message));
  }
  bytes.resize(size);
  return bytes;
}
