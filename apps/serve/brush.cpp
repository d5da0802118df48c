#include "apps/serve/brush.hpp"

#include <algorithm>
#include <cmath>

#include "apps/serve/http.hpp"
#include "core/support/arithmetic.hpp"

namespace pinion::serve {
namespace {

constexpr std::size_t max_dabbed_rows = 1 << 18;
constexpr std::size_t max_runs = 1 << 13;
constexpr std::int64_t max_painted_numbers = 1 << 22;

/// Consecutive points along the last axis.
struct Run {
  /// The position on all axes but the last.
  Shape row;
  std::int64_t first;
  std::int64_t last;

  auto operator<=>(const Run&) const = default;
};

[[noreturn]] void refuse_stroke() {
  refuse("the stroke is too large; paint with a smaller radius, or fewer points at a time");
}

/// Adds the runs of an ellipsoid whose first positions are `row`. `rest` is what they leave of its
/// squared radius of 1.
void add_dab(const Shape& centre, const Shape& radii, const Shape& shape, const Shape& row,
             double rest, std::vector<Run>& runs) {
  const std::size_t axis = row.size();
  const auto reach = static_cast<std::int64_t>(static_cast<double>(radii[axis]) * std::sqrt(rest));
  const std::int64_t first = std::max<std::int64_t>(centre[axis] - reach, 0);
  const std::int64_t last = std::min(centre[axis] + reach, shape[axis] - 1);
  if (axis + 1 == shape.size()) {
    runs.push_back({row, first, last});
    if (runs.size() > max_dabbed_rows) refuse_stroke();
    return;
  }
  const auto radius = static_cast<double>(std::max<std::int64_t>(radii[axis], 1));
  for (std::int64_t position = first; position <= last; ++position) {
    const double offset = static_cast<double>(position - centre[axis]) / radius;
    add_dab(centre, radii, shape, joined(row, {position}), std::max(rest - offset * offset, 0.0),
            runs);
  }
}

std::vector<Run> merged(std::vector<Run> runs) {
  std::ranges::sort(runs);
  std::vector<Run> disjoint;
  for (const Run& run : runs) {
    if (!disjoint.empty() && disjoint.back().row == run.row &&
        run.first <= disjoint.back().last + 1) {
      disjoint.back().last = std::max(disjoint.back().last, run.last);
    } else {
      disjoint.push_back(run);
    }
  }
  return disjoint;
}

Patch patch_of(const Run& run, const Array& value, const FieldInfo& field) {
  const auto axes = std::ssize(field.type.shape);
  FieldType box = field.type;
  box.shape.assign(axes, 1);
  box.shape.back() = run.last - run.first + 1;
  Array values = Array::zeros(box.array_shape(), Precision::f64, box.element);
  for (std::size_t k = 0; k < values.size(); ++k) values.set(k, value.complex_at(k % value.size()));
  return {field.name, joined(run.row, {run.first}), std::move(values)};
}

}  // namespace

std::vector<Patch> patches_of(const Stroke& stroke, const FieldInfo& field) {
  const Shape& shape = field.type.shape;
  std::vector<Run> runs;
  for (const Shape& centre : stroke.centres) {
    if (!std::ranges::equal(centre, shape, std::less()))
      refuse("the point {} is outside '{}', a {}", to_string(centre), field.name,
             to_string(field.type));
    // Points that lie exactly on the rim are inside, whatever the rounding.
    add_dab(centre, stroke.radii, shape, {}, 1 + 1e-12, runs);
  }
  std::vector<Patch> patches;
  std::int64_t numbers = 0;
  for (const Run& run : merged(std::move(runs))) {
    numbers += (run.last - run.first + 1) * field.type.components();
    if (patches.size() == max_runs || numbers > max_painted_numbers) refuse_stroke();
    patches.push_back(patch_of(run, stroke.value, field));
  }
  return patches;
}

}  // namespace pinion::serve
