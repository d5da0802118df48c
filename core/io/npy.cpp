#include "core/io/npy.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <cmath>
#include <cstring>
#include <limits>

#include "core/support/arithmetic.hpp"
#include "core/support/messages.hpp"

namespace pinion::io {
namespace {

static_assert(std::endian::native == std::endian::little);

constexpr std::string_view magic = "\x93NUMPY";

struct Header {
  std::string type;
  bool fortran_order = false;
  Shape shape;
};

/// Reads the Python dictionary at the head of a file.
class HeaderParser {
 public:
  explicit HeaderParser(std::string_view text) : rest_(text) {}

  Header parse() {
    Header header;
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
double decode_as(std::uint64_t bits) {
  T value;
  std::memcpy(&value, &bits, sizeof value);
  return static_cast<double>(value);
}

double decode_half(std::uint64_t bits) {
  const int exponent = static_cast<int>(bits >> 10 & 31);
  const auto fraction = static_cast<double>(bits & 1023);
  double size =
      exponent == 0 ? std::ldexp(fraction, -24) : std::ldexp(fraction + 1024, exponent - 25);
  if (exponent == 31) size = fraction == 0 ? std::numeric_limits<double>::infinity() : std::nan("");
  return (bits & 0x8000) != 0 ? -size : size;
}

struct ElementType {
  std::string_view code;
  double (*decode)(std::uint64_t bits);

  std::size_t size() const { return code[1] - '0'; }
};

ElementType element_type(const std::string& description) {
  constexpr std::array<ElementType, 12> types{{
      {"b1", decode_as<std::uint8_t>},
      {"f2", decode_half},
      {"f4", decode_as<float>},
      {"f8", decode_as<double>},
      {"i1", decode_as<std::int8_t>},
      {"i2", decode_as<std::int16_t>},
      {"i4", decode_as<std::int32_t>},
      {"i8", decode_as<std::int64_t>},
      {"u1", decode_as<std::uint8_t>},
      {"u2", decode_as<std::uint16_t>},
      {"u4", decode_as<std::uint32_t>},
      {"u8", decode_as<std::uint64_t>},
  }};
  const std::string_view code =
      std::string_view(description).substr(std::strspn(description.c_str(), "<>|="));
  const auto* found = std::ranges::find(types, code, &ElementType::code);
  if (found == types.end()) {
    reject(
        "its elements have the type '{}'; save booleans, integers or real floats of up to 64 bits",
        description);
  }
  return *found;
}

/// Splits off the header, and leaves `bytes` at the data.
Header take_header(std::string_view& bytes) {
  constexpr std::size_t prefix = magic.size() + 2;
  const std::size_t version = bytes.size() > prefix ? bytes[magic.size()] : 1;
  if (version < 1 || version > 3)
    reject("it has .npy format version {}, and only 1 to 3 exist", version);
  const std::size_t start = prefix + (version == 1 ? 2 : 4);
  std::size_t length = 0;
  if (bytes.size() >= start) std::memcpy(&length, &bytes[prefix], start - prefix);
  if (bytes.size() < start + length) reject("it ends within its header");
  Header header = HeaderParser(bytes.substr(start, length)).parse();
  bytes.remove_prefix(start + length);
  return header;
}

}  // namespace

bool is_npy(std::string_view bytes) { return bytes.starts_with(magic); }

Array decode_npy(std::string_view bytes) {
  const Header header = take_header(bytes);
  const Shape& shape = header.shape;
  const ElementType type = element_type(header.type);
  auto needed = static_cast<double>(type.size());
  for (std::int64_t length : shape) needed *= static_cast<double>(length);
  if (needed == 0) reject("its shape {} has no elements", to_string(shape));
  if (needed > static_cast<double>(bytes.size())) {
    reject("it is cut short: the shape {} needs {:.0f} bytes of data, but it has {}",
           to_string(shape), needed, bytes.size());
  }

  Array array = Array::zeros(shape, type.code == "f4" ? Precision::f32 : Precision::f64);
  Shape position(shape.size());
  for (std::size_t i = 0; i < array.size(); ++i) {
    std::size_t stored_at = i;
    if (header.fortran_order) {
      stored_at = 0;
      for (std::size_t axis = shape.size(); axis-- > 0;)
        stored_at = stored_at * shape[axis] + position[axis];
      advance(position, shape);
    }
    std::uint64_t bits = 0;
    std::memcpy(&bits, &bytes[stored_at * type.size()], type.size());
    if (header.type[0] == '>') bits = __builtin_bswap64(bits) >> (64 - 8 * type.size());
    array.set(i, type.decode(bits));
  }
  return array;
}

std::string npy_header(const Shape& shape, Precision precision) {
  constexpr std::int64_t prefix = 10;
  constexpr std::int64_t room_for_an_axis = 21;
  std::string text =
      fmt::format("{{'descr': '<f{}', 'fortran_order': False, 'shape': ({}{}), }}",
                  size_of(precision), fmt::join(shape, ", "), shape.size() == 1 ? "," : "");
  const std::int64_t length =
      round_up(prefix + 60 + room_for_an_axis * std::ssize(shape), 64) - prefix;
  text.resize(length - 1, ' ');
  return std::string(magic) + '\1' + '\0' + static_cast<char>(length & 255) +
         static_cast<char>(length >> 8) + text + '\n';
}

std::string_view npy_data(const Array& array) {
  return {reinterpret_cast<const char*>(array.bytes().data()), array.bytes().size()};
}

}  // namespace pinion::io
