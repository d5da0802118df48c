// NumPy's .npy format.
#pragma once

#include <pinion/view.hpp>
#include <string>
#include <string_view>

namespace pinion::io {

/// What a header says about the data after it.
struct NpyLayout {
  /// NumPy's description of the element type, such as "<f4".
  std::string type;
  bool fortran_order = false;
  Shape shape;

  bool is_complex() const;
  bool is_bytes() const { return type.ends_with("u1"); }
  std::size_t data_bytes() const;
  /// Throws if the array has no elements, or if `available` bytes are too few for them.
  void expect_data(std::size_t available) const;
};

bool is_npy(std::string_view bytes);
/// The number of bytes at the start of a file that `npy_header_bytes` needs.
constexpr std::size_t npy_prefix_bytes = 12;
std::size_t npy_header_bytes(std::string_view start);
NpyLayout parse_npy_header(std::string_view start);
/// Decodes data of any numeric or boolean type, in either byte order, and in C or Fortran order.
Array decode_npy_data(const NpyLayout& layout, std::string_view data);
Array decode_npy(std::string_view bytes);

/// Returns NumPy's description of an element type, such as "<f4" or "|u1".
std::string npy_type(const FieldType& type, Encoding encoding);
std::string npy_type(const Array& array);

/// Returns a file's header. The header's length does not depend on the axes' lengths, so a growing
/// file can rewrite it in place.
std::string npy_header(const Shape& shape, const std::string& type);

inline std::string_view as_text(std::span<const std::byte> bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

}  // namespace pinion::io
