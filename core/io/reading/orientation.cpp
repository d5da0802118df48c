#include "core/io/reading/orientation.hpp"

#include <algorithm>
#include <cmath>

#include "core/io/reading/opening.hpp"
#include "core/support/messages.hpp"

namespace pinion::io {
namespace {

/// Returns the numbers of the axes that are longer than 1, from `first` on.
std::vector<std::size_t> long_axes(const Shape& shape, std::size_t first) {
  std::vector<std::size_t> axes;
  for (std::size_t axis = first; axis < shape.size(); ++axis) {
    if (shape[axis] > 1) axes.push_back(axis);
  }
  return axes;
}

/// Whether two lists of coordinates agree once one is reversed, to a hundredth of a mean spacing.
bool is_mirror_image(const std::vector<double>& values, const std::vector<double>& other) {
  const double tolerance =
      0.01 * std::abs(values.back() - values.front()) / static_cast<double>(values.size());
  return std::equal(values.begin(), values.end(), other.rbegin(), other.rend(),
                    [&](double a, double b) { return std::abs(a - b) < tolerance; });
}

}  // namespace

void check_orientation(const Source& source, const Circuit& circuit, const std::string& field,
                       bool has_frames) {
  const Metadata metadata = circuit.metadata();
  if (metadata.axes.empty()) return;
  if (!source.has_coordinates() && source.kind != Source::tiff && source.kind != Source::vti)
    return;
  // A sensor without a clock takes each whole file of a sequence as a frame, whatever its times.
  if (source.kind == Source::sequence && source.part.empty() && !metadata.clock) return;
  const FieldType type = circuit.find(field).type();
  const std::vector<std::string>& names = metadata.fields.at(field).axes;
  const std::unique_ptr<Variable> variable = open_variable(source, {&type, has_frames});
  const Shape shape = variable->shape();
  const std::vector<std::size_t> stored = long_axes(shape, has_frames ? 1 : 0);
  const std::vector<std::size_t> own = long_axes(type.shape, 0);
  for (std::size_t k = 0; k < std::min(own.size(), stored.size()); ++k) {
    const Metadata::Axis* axis = metadata.find_axis(names[own[k]]);
    if (axis == nullptr || shape[stored[k]] != type.shape[own[k]]) continue;
    const std::string name = variable->axis_name(stored[k]);
    const auto has_own_name = [&](std::size_t other) {
      return variable->axis_name(other) == axis->name;
    };
    if (name != axis->name && std::ranges::any_of(stored, has_own_name) &&
        std::ranges::count(names, name) > 0) {
      reject("it has the axis {} where '{}' has {}; transpose it, or the model's field", name,
             field, axis->name);
    }
    const std::optional<Coordinate> coordinate = variable->coordinate(stored[k]);
    if (!coordinate || !is_mirror_image(axis->values, coordinate->values)) continue;
    reject(
        "its axis {} goes from {:g} to {:g}, but the model's {} the other way; reverse it with "
        "[{}::-1] after the part's name",
        stored[k], coordinate->values.front(), coordinate->values.back(), axis->name,
        fmt::join(std::vector<std::string_view>(stored[k], ":, "), ""));
  }
}

}  // namespace pinion::io
