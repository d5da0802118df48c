#include "core/io/writing/vtk.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <boost/beast/core/detail/base64.hpp>
#include <cstring>

#include "core/fields/encoding.hpp"

namespace pinion::io {
namespace {

void append_base64(AtomicFile& file, std::span<const std::byte> bytes) {
  namespace base64 = boost::beast::detail::base64;
  constexpr std::size_t block = 3 << 18;
  std::string text(base64::encoded_size(block), '\0');
  for (std::size_t at = 0; at < bytes.size(); at += block)
    file.append(
        {text.data(), base64::encode(text.data(), &bytes[at], std::min(block, bytes.size() - at))});
}

std::string xml_escaped(std::string_view text) {
  std::string escaped;
  for (const char c : text)
    escaped += std::string_view("<>&\"").find(c) != std::string_view::npos
                   ? fmt::format("&#{};", int{c})
                   : std::string{c};
  return escaped;
}

/// Whether a field's vectors or matrices have an entry for each of its axes, as a velocity has.
bool is_spatial(const FieldType& type) {
  return type.element == Element::real && !type.tensor.empty() &&
         std::ranges::count(type.tensor, std::ssize(type.shape)) == std::ssize(type.tensor);
}

/// Returns such vectors as (x, y, z), and matrices likewise, with zeros for the axes that the field
/// lacks. The field's last axis is x, and ParaView draws only vectors of three.
Array in_xyz_order(const ConstView& values) {
  const FieldType& type = values.type();
  const std::int64_t rank = std::ssize(type.shape);
  const Shape sides(type.tensor.size(), 3);
  Array result = Array::zeros(joined(type.shape, sides),
                              values.encoding() == Encoding::f32 ? Precision::f32 : Precision::f64);
  const std::size_t bytes = values.bytes().size() / values.size();
  for (std::int64_t k = 0; k < type.components(); ++k) {
    const std::int64_t row = sides.size() == 1 ? 0 : rank - 1 - k / rank;
    const std::int64_t place = 3 * row + rank - 1 - k % rank;
    for (std::int64_t point = 0; point < type.points(); ++point) {
      std::memcpy(&result.bytes()[(point * element_count(sides) + place) * bytes],
                  &values.bytes()[(point * type.components() + k) * bytes], bytes);
    }
  }
  return result;
}

void write_as_stored(AtomicFile& file, const std::string& name, const ConstView& values,
                     std::int64_t time) {
  const FieldType& type = values.type();
  const Shape sides = joined(Shape(3 - type.shape.size(), 1), type.shape);
  const std::int64_t components =
      type.components() * static_cast<std::int64_t>(parts_of(type.element));
  file.append(fmt::format(
      R"(<?xml version="1.0"?>
<VTKFile type="ImageData" version="1.0" byte_order="LittleEndian" header_type="UInt64">
<ImageData WholeExtent="0 {0} 0 {1} 0 {2}" Origin="0 0 0" Spacing="1 1 1">
<FieldData>
<DataArray type="Float64" Name="TimeValue" NumberOfTuples="1" format="ascii">{3}</DataArray>
</FieldData>
<Piece Extent="0 {0} 0 {1} 0 {2}">
<PointData {4}="{5}">
<DataArray type="Float{6}" Name="{5}" NumberOfComponents="{7}" format="binary">
)",
      sides[2] - 1, sides[1] - 1, sides[0] - 1, time,
      components == 3 ? "Vectors"
                      : (type.tensor == Shape{3, 3} && components == 9 ? "Tensors" : "Scalars"),
      xml_escaped(name), values.encoding() == Encoding::f32 ? 32 : 64, components));
  // The length and the data are one stream, so a first block takes both, to a multiple of 3 bytes.
  const std::uint64_t length = values.bytes().size();
  std::vector<std::byte> head(sizeof length + 1, values.bytes()[0]);
  std::memcpy(head.data(), &length, sizeof length);
  append_base64(file, head);
  append_base64(file, values.bytes().subspan(1));
  file.append("\n</DataArray>\n</PointData>\n</Piece>\n</ImageData>\n</VTKFile>\n");
}

}  // namespace

void write_vti(AtomicFile& file, const std::string& name, const ConstView& values,
               std::int64_t time) {
  const FieldType& type = values.type();
  if (!is_spatial(type)) return write_as_stored(file, name, values, time);
  const Array spatial = in_xyz_order(values);
  write_as_stored(file, name, view_of(spatial, {type.shape, Shape(type.tensor.size(), 3)}), time);
}

}  // namespace pinion::io
