#include "opencl/generator/channel_writer.hpp"

#include "core/fields/planes.hpp"
#include "opencl/generator/code.hpp"
#include "opencl/generator/conversions.hpp"

namespace pinion::opencl {
namespace {

using optimizer::Channel;

std::string rounded_to_byte(const std::string& value, const Dialect& dialect) {
  return fmt::format("rint(fmin(fmax({}, {}), {}))", value, dialect.literal(0),
                     dialect.literal(255));
}

/// The statement that moves one real between a plane of this format and the channel's slot.
std::string move(const Channel& channel, const Dialect& dialect, const NumberFormat& format,
                 const std::string& in_plane, const std::string& in_slot) {
  const bool is_scaled = channel.encoding == Encoding::scaled_bytes;
  if (!channel.is_inbound) {
    const std::string value = decoded(format, dialect, in_plane);
    if (!is_bytes(channel.encoding)) return fmt::format("{} = {};", in_slot, value);
    return fmt::format("{} = (uchar){};", in_slot,
                       rounded_to_byte((is_scaled ? "255 * " : "") + value, dialect));
  }
  std::string value = fmt::format("({}){}", dialect.real(), in_slot);
  const bool needs_levels = channel.type.element == Element::color && !is_scaled;
  if (needs_levels) value = rounded_to_byte("255 * " + value, dialect);
  if (is_scaled || needs_levels) value += " / 255";
  return fmt::format("{} = {};", in_plane,
                     (format.is_checked ? rounded : encoded)(format, dialect, value));
}

}  // namespace

ChannelKernel write_channel_kernel(const Channel& channel, std::size_t number,
                                   const optimizer::Target& target) {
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
  std::vector<NumberFormat> formats = channel.formats;
  formats.resize(plane_count(type));
  std::string name = fmt::format("{}_{}x{}x{}_{}_{}", channel.is_inbound ? "unpack" : "pack", rows,
                                 columns, type.components(), static_cast<int>(type.element),
                                 static_cast<int>(channel.encoding));

  if (std::ranges::any_of(formats, &NumberFormat::rounds)) name += fmt::format("_{}", number);

  Code code;
  if (channel.encoding == Encoding::f64) code.line("#pragma OPENCL EXTENSION cl_khr_fp64 : enable");
  code.line("kernel void {}(global {}* restrict encoded,", name, encoded);
  for (std::size_t plane = 0; plane < plane_count(type); ++plane)
    code.line("    global {}* plane{},", dialect.of(formats[plane]).scalar(), plane);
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
              move(channel, dialect, formats[plane], fmt::format("plane{}[at{}]", plane, layer),
                   fmt::format("encoded[first + {} * {} + {}]", component, parts, plane / each)));
  }
  if (is_packed(type)) code.close();
  code.close();
  return {name, code.text(), static_cast<std::size_t>(width),
          static_cast<std::size_t>(rows * blocks)};
}

}  // namespace pinion::opencl
