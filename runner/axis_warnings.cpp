#include "runner/axis_warnings.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/circuit/circuit_data.hpp"
#include "core/io/writing/output.hpp"

namespace pinion::runner {
namespace {

/// Returns what is doubtful about the axes that a field of this shape has by default, if anything.
std::string doubt_about(const Shape& shape, const std::vector<std::string>& axes,
                        const Metadata& metadata) {
  const auto is_declared = [&](std::int64_t length) {
    return std::ranges::any_of(metadata.axes, [&](const Metadata::Axis& axis) {
      return std::ssize(axis.values) == length;
    });
  };
  if (shape.empty() || !std::ranges::all_of(shape, is_declared)) return {};
  if (axes.back().empty())
    return "gets no coordinates, since its shape is not the lengths of all axes in their order";
  // np.meshgrid(x, y) puts y first, and equal lengths cannot show which order a field has.
  const auto x = std::ranges::find(axes, "x") - axes.begin();
  const auto y = std::ranges::find(axes, "y") - axes.begin();
  if (x > y || y == std::ssize(axes) ||
      metadata.find_axis("x")->values.size() != metadata.find_axis("y")->values.size())
    return {};
  return "gets x before y, in the order of their declarations";
}

}  // namespace

void warn_of_doubtful_axes(const RunOptions& options, const Circuit& circuit, const Log& log) {
  const Metadata& declared = detail::Access::data(circuit)->metadata;
  if (declared.axes.empty()) return;
  const Metadata metadata = circuit.metadata();
  for (const FieldInfo& field : circuit.fields()) {
    const auto takes_axes = [&](const RunOptions::Output& output) {
      return output.field == field.name && !output.path.empty() &&
             io::holds_several_fields(io::Destination(output.path).format);
    };
    const auto described = declared.fields.find(field.name);
    if (std::ranges::none_of(options.outputs, takes_axes) ||
        (described != declared.fields.end() && !described->second.axes.empty()))
      continue;
    const std::vector<std::string>& axes = metadata.fields.at(field.name).axes;
    const Shape own(field.type.shape.begin() + std::ranges::count(axes, Metadata::member_axis),
                    field.type.shape.end());
    if (const std::string doubt = doubt_about(own, axes, metadata); !doubt.empty())
      log.warn(fmt::format("'{0}' {1}; name its axes with describe({0}, axes=[...])", field.name,
                           doubt));
  }
}

}  // namespace pinion::runner
