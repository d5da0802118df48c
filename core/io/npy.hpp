// NumPy's .npy format.
#pragma once

#include <pinion/view.hpp>
#include <string>
#include <string_view>

namespace pinion::io {

/// What a header says about the data after it.
struct NpyLayout {
  /// NumPy's description, such as "<f4".
  std::string type;
  bool fortran_order = false;
  Shape shape;

  bool is_complex() const;
  bool is_bytes() const { return type.ends_with("u1"); }
  std::size_t data_bytes() const;
  /// Throws unless the array has elements, and so many bytes hold them.
  void expect_data(std::size_t available) const;
};

bool is_npy(std::string_view bytes);
/// Enough of a file to tell its header's length.
constexpr std::size_t npy_prefix_bytes = 12;
std::size_t npy_header_bytes(std::string_view start);
NpyLayout parse_npy_header(std::string_view start);
/// Any numeric or boolean type, in either byte order and either axis order.
Array decode_npy_data(const NpyLayout& layout, std::string_view data);
Array decode_npy(std::string_view bytes);

/// "<f4", "|u1", ...
std::string npy_type(const FieldType& type, Encoding encoding);
std::string npy_type(const Array& array);

/// Its length does not depend on the axes' lengths, so a growing file can rewrite it in place.
std::string npy_header(const Shape& shape, const std::string& type);

inline std::string_view as_text(std::span<const std::byte> bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

}  // namespace pinion::io
