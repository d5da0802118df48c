#include "core/io/tiff/tiff_page.hpp"

#include <algorithm>
#include <cfloat>
#include <charconv>
#include <cmath>

#include "core/io/base/npy.hpp"
#include "core/io/base/xml.hpp"
#include "core/io/tiff/geotiff.hpp"
#include "core/support/arithmetic.hpp"
#include "core/support/messages.hpp"
#include "core/support/text.hpp"

namespace pinion::io {
namespace {

Shape chunk_shape_of(const TiffFile& file, const PageLayout& layout) {
  const std::int64_t strip_rows = file.number<std::uint32_t>(TIFFTAG_ROWSPERSTRIP, UINT32_MAX);
  return {file.number<std::uint32_t>(TIFFTAG_TILELENGTH, std::min(strip_rows, layout.rows)),
          file.number<std::uint32_t>(TIFFTAG_TILEWIDTH, layout.columns),
          layout.is_planar ? 1 : layout.samples};
}

std::optional<double> parse_no_data(std::string text) {
  // Programs on Windows have written a decimal comma, and "1.#QNAN" and "-1.#INF".
  std::ranges::replace(text, ',', '.');
  const std::string_view word = trimmed(text);
  if (word.empty()) return std::nullopt;
  const double sign = word[0] == '-' ? -1 : 1;
  if (word.find('#') != std::string_view::npos)
    return word.ends_with("INF") ? sign * HUGE_VAL : std::nan("");
  double number = 0;
  const auto [end, error] =
      std::from_chars(word.begin() + (word[0] == '+' ? 1 : 0), word.end(), number);
  if (end != word.end() || error == std::errc::invalid_argument)
    reject("its no-data value '{}' is not a number", word.substr(0, 40));
  // The largest double is out of range once it is printed with 15 digits.
  return error == std::errc{} ? number : sign * DBL_MAX;
}

bool is_complex_format(int format) {
  return format == SAMPLEFORMAT_COMPLEXINT || format == SAMPLEFORMAT_COMPLEXIEEEFP;
}

/// Returns NumPy's letter for the kind of a sample, or of each part of a complex one.
char kind_of_format(int format) {
  if (format == SAMPLEFORMAT_IEEEFP || format == SAMPLEFORMAT_COMPLEXIEEEFP) return 'f';
  return format == SAMPLEFORMAT_INT || format == SAMPLEFORMAT_COMPLEXINT ? 'i' : 'u';
}

bool is_whole_word(int bits) { return bits == 8 || bits == 16 || bits == 32 || bits == 64; }

/// Returns the k-th integer of a row whose integers are packed with their highest bits first.
double packed_integer(const char* row, std::int64_t k, int bits, bool is_signed) {
  const std::int64_t end = (k + 1) * bits;
  std::uint64_t word = 0;
  for (std::int64_t at = k * bits / 8; at * 8 < end; ++at)
    word = word << 8 | static_cast<unsigned char>(row[at]);
  word >>= (8 - end % 8) % 8;
  const std::int64_t count = std::int64_t{1} << bits;
  const auto number = static_cast<std::int64_t>(word) & (count - 1);
  return static_cast<double>(is_signed && number >= count / 2 ? number - count : number);
}

}  // namespace

PageLayout::PageLayout(const TiffFile& file)
    : rows(file.number<std::uint32_t>(TIFFTAG_IMAGELENGTH, 0)),
      columns(file.number<std::uint32_t>(TIFFTAG_IMAGEWIDTH, 0)),
      samples(file.number<std::uint16_t>(TIFFTAG_SAMPLESPERPIXEL, 1)),
      bits(file.number<std::uint16_t>(TIFFTAG_BITSPERSAMPLE, 1)),
      format(file.number<std::uint16_t>(TIFFTAG_SAMPLEFORMAT, SAMPLEFORMAT_UINT)),
      photometric(file.number<std::uint16_t>(TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_MINISBLACK)),
      orientation(file.number<std::uint16_t>(TIFFTAG_ORIENTATION, ORIENTATION_TOPLEFT)),
      is_planar(samples > 1 &&
                file.number<std::uint16_t>(TIFFTAG_PLANARCONFIG, 0) == PLANARCONFIG_SEPARATE) {
  if (format == SAMPLEFORMAT_VOID) format = SAMPLEFORMAT_UINT;
  // libtiff converts these pixels as it decodes them.
  if (photometric == PHOTOMETRIC_YCBCR && !is_planar &&
      file.number<std::uint16_t>(TIFFTAG_COMPRESSION, 0) == COMPRESSION_JPEG)
    photometric = PHOTOMETRIC_RGB;
}

TiffPage::TiffPage(TiffFile& file, std::int64_t later)
    : file_(file),
      later_(later),
      layout_(file),
      is_tiled_(file.number<std::uint32_t>(TIFFTAG_TILEWIDTH, 0) != 0),
      chunk_(chunk_shape_of(file, layout_)),
      chunks_({layout_.rows, layout_.columns, layout_.samples}, chunk_),
      no_data_(parse_no_data(file.text(gdal_no_data_tag))) {
  check_layout();
  read_scalings();
  const bool is_single = layout_.format == SAMPLEFORMAT_IEEEFP && layout_.bits == 32;
  if (no_data_ && is_single && std::abs(*no_data_) <= FLT_MAX)
    no_data_ = static_cast<float>(*no_data_);
}

void TiffPage::check_layout() const {
  const int photometric = layout_.photometric;
  if (photometric > PHOTOMETRIC_MASK) {
    const std::map<int, const char*> names{{PHOTOMETRIC_SEPARATED, "CMYK"},
                                           {PHOTOMETRIC_YCBCR, "YCbCr, other than a JPEG's"},
                                           {PHOTOMETRIC_CIELAB, "CIELAB"}};
    reject("its colours are {}; save it as grey or RGB",
           names.contains(photometric)
               ? names.at(photometric)
               : fmt::format("of photometric interpretation {}", photometric));
  }
  if (file_.number<std::uint32_t>(TIFFTAG_IMAGEDEPTH, 1) > 1)
    reject("it has a volume in one page, by the tag ImageDepth; save it as a stack of pages");
  const bool is_complex = is_complex_format(layout_.format);
  const bool is_float = kind_of_format(layout_.format) == 'f';
  const int bits = layout_.bits;
  const int part_bits = is_complex ? bits / 2 : bits;
  // Writers disagree on the order of the bytes in a 24-bit integer.
  const bool is_known = is_complex || is_float
                            ? bits % 2 == 0 && is_whole_word(part_bits) && part_bits > 8
                            : (bits >= 1 && bits <= 32 && bits != 24) || bits == 64;
  if (!is_known) {
    reject("its samples are {}-bit {}{}, which are not read", bits, is_complex ? "complex " : "",
           is_float ? "floats" : "integers");
  }
  if (claimed_count(chunk_) == 0) reject("it is a damaged TIFF file: a page has no pixels");
  check_memory_for(claimed_count(chunk_) * sizeof(float));
}

void TiffPage::read_scalings() {
  const std::string text = file_.text(gdal_metadata_tag);
  if (text.find("role=") == std::string::npos) return;
  with_context("its tag GDAL_METADATA", [&] {
    const XmlElement root = parse_xml(text);
    for (const XmlElement* item : root.all("Item")) {
      const std::string role = item->get("role");
      if (role != "scale" && role != "offset") continue;
      const std::vector<double> given = parse_number_list(item->text);
      if (given.size() != 1) reject("the {} is not one number", role);
      Scaling& scaling = scalings_[item->count("sample", 0)];
      (role == "scale" ? scaling.scale : scaling.offset) = given[0];
    }
  });
}

std::int64_t TiffPage::row_bytes() const {
  return ceil_div(chunk_[1] * chunk_[2] * layout_.bits, 8);
}

Array TiffPage::to_numbers(std::string_view bytes, const Shape& shape) const {
  const char kind = kind_of_format(layout_.format);
  if (is_complex_format(layout_.format)) {
    const Array parts = decode_npy_data(
        {fmt::format("<{}{}", kind, layout_.bits / 16), false, joined(shape, {2})}, bytes);
    Array numbers = Array::zeros(shape, parts.precision(), Element::complex);
    std::ranges::copy(parts.bytes(), numbers.bytes().begin());
    return numbers;
  }
  if (is_whole_word(layout_.bits))
    return decode_npy_data({fmt::format("<{}{}", kind, layout_.bits / 8), false, shape}, bytes);
  std::vector<double> numbers;
  numbers.reserve(element_count(shape));
  for (std::size_t at = 0; at < bytes.size(); at += row_bytes()) {
    for (std::int64_t k = 0; k < shape[1] * shape[2]; ++k)
      numbers.push_back(packed_integer(&bytes[at], k, layout_.bits, kind == 'i'));
  }
  return {shape, std::move(numbers)};
}

Block TiffPage::decode(const Shape& index) const {
  const std::int64_t down = ceil_div(layout_.rows, chunk_[0]);
  const std::int64_t across = ceil_div(layout_.columns, chunk_[1]);
  const auto number = static_cast<std::uint32_t>((index[2] * down + index[0]) * across + index[1]);
  if (file_.is_sparse(number)) {
    Array fill = to_numbers(std::string(ceil_div(layout_.bits, 8), '\0'), {1, 1, 1});
    if (no_data_) fill.set(0, std::nan(""));
    return {std::move(fill), {0, 0, 0}};
  }
  Shape shape = chunk_;
  if (!is_tiled_) shape[0] = std::min(shape[0], layout_.rows - index[0] * shape[0]);
  const std::int64_t size = shape[0] * row_bytes();
  const std::uint64_t page_bytes = static_cast<std::uint64_t>(layout_.rows) * row_bytes() *
                                   (layout_.is_planar ? layout_.samples : 1);
  const Buffer bytes = later_ == 0 ? file_.decode(number, size)
                                   : file_.decode_shifted(number, size, later_ * page_bytes);
  check_memory_for(claimed_count(shape) * (layout_.bits == 32 ? 4 : 8));
  return {to_numbers(bytes.view(), shape), strides_in_c_order(shape)};
}

bool TiffPage::is_missing(double number) const {
  if (!no_data_) return false;
  // A marker at the end of the range of floats is often printed with few digits, as in -3.4e38.
  const bool is_extreme = std::abs(*no_data_) > 1e30 && std::isfinite(*no_data_);
  return number == *no_data_ || (is_extreme && std::abs(number / *no_data_ - 1) < 1e-3);
}

Array TiffPage::read(const Box& box) {
  Array numbers = chunks_.read(box, [&](const Shape& index) { return decode(index); });
  if (!no_data_ && scalings_.empty()) return numbers;
  const std::size_t size = numbers.size();
  for (std::int64_t sample = 0; sample < box.counts[2]; ++sample) {
    const auto found = scalings_.find(box.first[2] + sample);
    const Scaling scaling = found == scalings_.end() ? Scaling{} : found->second;
    for (std::size_t i = sample; i < size; i += box.counts[2]) {
      const std::complex<double> number = numbers.complex_at(i);
      if (number.imag() == 0 && is_missing(number.real())) {
        numbers.set(i, std::nan(""));
      } else if (found != scalings_.end()) {
        numbers.set(i, number * scaling.scale + scaling.offset);
      }
    }
  }
  return numbers;
}

}  // namespace pinion::io
