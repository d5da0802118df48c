#include "opencl/generator/channel_writer.hpp"

#include "core/fields/planes.hpp"
#include "opencl/generator/code.hpp"
#include "opencl/generator/dialect.hpp"

namespace pinion::opencl {
namespace {

using optimizer::Channel;

std::string rounded_to_byte(const std::string& value, const Dialect& dialect) {
  return fmt::format("rint(fmin(fmax({}, {}), {}))", value, dialect.literal(0),
                     dialect.literal(255));
}

/// The statement that moves one real.
std::string move(const Channel& channel, const Dialect& dialect, const std::string& in_plane,
                 const std::string& encoded) {
  const bool is_scaled = channel.encoding == Encoding::scaled_bytes;
  if (!channel.is_inbound) {
    if (!is_bytes(channel.encoding)) return fmt::format("{} = {};", encoded, in_plane);
    return fmt::format("{} = (uchar){};", encoded,
                       rounded_to_byte((is_scaled ? "255 * " : "") + in_plane, dialect));
  }
  std::string value = fmt::format("({}){}", dialect.real(), encoded);
  const bool needs_levels = channel.type.element == Element::color && !is_scaled;
  if (needs_levels) value = rounded_to_byte("255 * " + value, dialect);
  return fmt::format("{} = {}{};", in_plane, value, is_scaled || needs_levels ? " / 255" : "");
}

}  // namespace

ChannelKernel write_channel_kernel(const Channel& channel, const optimizer::Target& target) {
  const FieldType& type = channel.type;
  const Dialect dialect{target.precision, 1};
  const std::int64_t padded_points = element_count(target.padded(type.shape));
  // Without padding, the whole field counts as one row.
  const std::int64_t columns = padded_points == type.points() ? type.points() : type.shape.back();
  const std::int64_t rows = type.points() / columns;
  const auto width =
      std::min<std::int64_t>({256, target.max_group_items,
                              static_cast<std::int64_t>(std::bit_ceil<std::uint64_t>(columns))});
  const std::int64_t blocks = ceil_div(columns, width);
  const std::size_t parts = parts_of(type.element);
  const std::string encoded = is_bytes(channel.encoding)
                                  ? "uchar"
                                  : (channel.encoding == Encoding::f32 ? "float" : "double");
  const std::string name = fmt::format(
      "{}_{}x{}x{}_{}_{}", channel.is_inbound ? "unpack" : "pack", rows, columns, type.components(),
      static_cast<int>(type.element), static_cast<int>(channel.encoding));

  Code code;
  if (channel.encoding == Encoding::f64) code.line("#pragma OPENCL EXTENSION cl_khr_fp64 : enable");
  code.line("kernel void {}(global {}* restrict encoded,", name, encoded);
  for (std::size_t plane = 0; plane < plane_count(type); ++plane)
    code.line("    global {}* plane{},", dialect.real(), plane);
  code.open("    const int is_live)");
  code.line("const uint group = get_group_id(0);");
  code.line("const long row = group / {0}, column = (long)(group % {0}) * {1} + get_local_id(0);",
            blocks, width);
  code.line("if (!is_live || column >= {}) return;", columns);
  code.line("const long at = row * {} + column, first = (row * {} + column) * {};",
            padded_points / rows, columns, type.components() * parts);
  if (is_packed(type)) code.open(fmt::format("for (long k = 0; k < {}; ++k)", type.components()));
  const std::size_t each = plane_count(type) / parts;
  for (std::size_t plane = 0; plane < plane_count(type); ++plane) {
    const std::string component = is_packed(type) ? "k" : fmt::to_string(plane % each);
    const std::string layer = is_packed(type) ? fmt::format(" + k * {}", padded_points) : "";
    code.line("{}",
              move(channel, dialect, fmt::format("plane{}[at{}]", plane, layer),
                   fmt::format("encoded[first + {} * {} + {}]", component, parts, plane / each)));
  }
  if (is_packed(type)) code.close();
  code.close();
  return {name, code.text(), static_cast<std::size_t>(width),
          static_cast<std::size_t>(rows * blocks)};
}

}  // namespace pinion::opencl
