#include "core/io/base/npy.hpp"
#include "core/fields/number_format.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <cmath>
#include <cstring>
#include <limits>

#include "core/fields/encoding.hpp"
#include "core/support/messages.hpp"

namespace pinion::io {
namespace {

static_assert(std::endian::native == std::endian::little);

constexpr std::string_view magic = "\x93NUMPY";

/// Reads the Python dictionary at the head of a file.
class HeaderParser {
 public:
  explicit HeaderParser(std::string_view text) : rest_(text) {}

  NpyLayout parse() {
    NpyLayout header;
    bool has_shape = false;
    for (expect("{"); !accept("}"); accept(",")) {
      const std::string key = string();
      expect(":");
      if (key == "descr") {
        if (accept("[")) reject("it holds records; save one numeric array");
        header.type = string();
      } else if (key == "fortran_order") {
        header.fortran_order = accept("True");
        if (!header.fortran_order) expect("False");
      } else if (key == "shape") {
        for (expect("("); !accept(")"); accept(",")) header.shape.push_back(length());
        if (header.shape.size() > 32) reject("it has more than 32 axes");
        has_shape = true;
      } else {
        damaged();
      }
    }
    if (!has_shape || header.type.empty()) damaged();
    return header;
  }

 private:
  [[noreturn]] static void damaged() { reject("its .npy header is damaged"); }

  bool accept(std::string_view word) {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\n"), rest_.size()));
    if (!rest_.starts_with(word)) return false;
    rest_.remove_prefix(word.size());
    return true;
  }

  void expect(std::string_view word) {
    if (!accept(word)) damaged();
  }

  std::string string() {
    if (!accept("'")) expect("\"");
    const std::size_t end = rest_.find_first_of("'\"");
    if (end == std::string_view::npos) damaged();
    std::string text(rest_.substr(0, end));
    rest_.remove_prefix(end + 1);
    return text;
  }

  std::int64_t length() {
    std::int64_t value = 0;
    const auto [end, error] = std::from_chars(rest_.begin(), rest_.end(), value);
    if (error != std::errc{} || value < 0) damaged();
    rest_.remove_prefix(end - rest_.begin());
    accept("L");  // Python 2 wrote its long integers so.
    return value;
  }

  std::string_view rest_;
};

template <class T>
double decode_as(const char* bytes) {
  T value;
  std::memcpy(&value, bytes, sizeof value);
  return static_cast<double>(value);
}

double decode_half(const char* bytes) {
  return f16_number(static_cast<std::uint16_t>(decode_as<std::uint16_t>(bytes)));
}

struct ElementType {
  std::string_view code;
  /// `decode` and `real_bytes` are for one real number. A complex element has two.
  double (*decode)(const char* bytes);
  std::size_t real_bytes;

  std::size_t parts() const { return code[0] == 'c' ? 2 : 1; }
};

template <class T>
constexpr ElementType stored_as(std::string_view code) {
  return {code, decode_as<T>, sizeof(T)};
}

ElementType element_type(const std::string& description) {
  constexpr std::array types{stored_as<std::uint8_t>("b1"),     stored_as<float>("c8"),
                             stored_as<double>("c16"),          stored_as<long double>("c32"),
                             ElementType{"f2", decode_half, 2}, stored_as<float>("f4"),
                             stored_as<double>("f8"),           stored_as<long double>("f16"),
                             stored_as<std::int8_t>("i1"),      stored_as<std::int16_t>("i2"),
                             stored_as<std::int32_t>("i4"),     stored_as<std::int64_t>("i8"),
                             stored_as<std::uint8_t>("u1"),     stored_as<std::uint16_t>("u2"),
                             stored_as<std::uint32_t>("u4"),    stored_as<std::uint64_t>("u8")};
  const std::string_view code =
      std::string_view(description).substr(std::strspn(description.c_str(), "<>|="));
  const auto* found = std::ranges::find(types, code, &ElementType::code);
  if (found == types.end()) {
    reject("its elements have the type '{}'; save booleans, integers, or real or complex floats",
           description);
  }
  return *found;
}

/// Where the header's dictionary starts.
std::size_t text_start(std::string_view start) {
  const std::size_t version = start.size() > magic.size() + 2 ? start[magic.size()] : 1;
  if (version < 1 || version > 3)
    reject("it has .npy format version {}, and only 1 to 3 exist", version);
  return magic.size() + (version == 1 ? 4 : 6);
}

}  // namespace

bool NpyLayout::is_complex() const { return element_type(type).parts() == 2; }

std::size_t NpyLayout::data_bytes() const {
  const ElementType element = element_type(type);
  auto bytes = static_cast<double>(element.parts() * element.real_bytes);
  for (std::int64_t length : shape) bytes *= static_cast<double>(length);
  return static_cast<std::size_t>(std::min(bytes, 0x1p62));
}

void NpyLayout::expect_data(std::size_t available) const {
  if (data_bytes() == 0) reject("its shape {} has no elements", to_string(shape));
  if (data_bytes() > available) {
    reject("it is cut short: the shape {} needs {} bytes of data, but it has {}", to_string(shape),
           data_bytes(), available);
  }
}

bool is_npy(std::string_view bytes) { return bytes.starts_with(magic); }

std::size_t npy_header_bytes(std::string_view start) {
  constexpr std::size_t length_at = magic.size() + 2;
  const std::size_t text_at = text_start(start);
  std::size_t length = 0;
  if (start.size() >= text_at) std::memcpy(&length, &start[length_at], text_at - length_at);
  constexpr std::size_t longest = 1 << 16;
  if (length > longest)
    reject("its .npy header claims {} bytes, and the limit is {}", length, longest);
  return text_at + length;
}

NpyLayout parse_npy_header(std::string_view start) {
  const std::size_t length = npy_header_bytes(start);
  if (start.size() < length) reject("it ends within its header");
  return HeaderParser(start.substr(0, length).substr(text_start(start))).parse();
}

Array decode_npy_data(const NpyLayout& layout, std::string_view data) {
  layout.expect_data(data.size());
  const Shape& shape = layout.shape;
  const ElementType type = element_type(layout.type);
  const std::size_t width = type.real_bytes;
  const auto real_at = [&](std::size_t position) {
    std::array<char, sizeof(long double)> bytes{};
    std::memcpy(bytes.data(), &data[position * width], width);
    if (layout.type[0] == '>') std::reverse(bytes.begin(), bytes.begin() + width);
    return type.decode(bytes.data());
  };
  const bool is_complex = layout.is_complex();
  Array array =
      Array::zeros(shape, type.code == "f4" || type.code == "c8" ? Precision::f32 : Precision::f64,
                   is_complex ? Element::complex : Element::real);
  if (layout.type == npy_type(array) && !layout.fortran_order) {
    std::memcpy(array.bytes().data(), data.data(), array.bytes().size());
    return array;
  }
  Shape position(shape.size());
  for (std::size_t i = 0; i < array.size(); ++i) {
    std::size_t stored_at = i;
    if (layout.fortran_order) {
      stored_at = 0;
      for (std::size_t axis = shape.size(); axis-- > 0;)
        stored_at = stored_at * shape[axis] + position[axis];
      next_position(position, shape);
    }
    array.set(i, {real_at(stored_at * type.parts()), is_complex ? real_at(2 * stored_at + 1) : 0});
  }
  return array;
}

Array decode_npy(std::string_view bytes) {
  const NpyLayout layout = parse_npy_header(bytes);
  return decode_npy_data(layout, bytes.substr(npy_header_bytes(bytes)));
}

std::string npy_type(const FieldType& type, Encoding encoding) {
  if (is_bytes(encoding)) return "|u1";
  return fmt::format("<{}{}", type.element == Element::complex ? 'c' : 'f',
                     encoded_bytes({{}, {}, type.element}, encoding));
}

std::string npy_type(const Array& array) {
  return npy_type({.element = array.is_complex() ? Element::complex : Element::real},
                  encoding_of(array.precision()));
}

std::string npy_header(const Shape& shape, const std::string& type) {
  constexpr std::int64_t prefix = 10;
  constexpr std::int64_t room_for_an_axis = 21;
  std::string text = fmt::format("{{'descr': '{}', 'fortran_order': False, 'shape': ({}{}), }}",
                                 type, fmt::join(shape, ", "), shape.size() == 1 ? "," : "");
  const std::int64_t length =
      round_up(prefix + 60 + room_for_an_axis * std::ssize(shape), 64) - prefix;
  text.resize(length - 1, ' ');
  return std::string(magic) + '\1' + '\0' + static_cast<char>(length & 255) +
         static_cast<char>(length >> 8) + text + '\n';
}

}  // namespace pinion::io
