#include "apps/serve/brush.hpp"

#include <algorithm>
#include <cmath>

#include "apps/serve/http.hpp"

namespace pinion::serve {
namespace {

constexpr std::size_t max_dabbed_rows = 1 << 18;
constexpr std::size_t max_runs = 1 << 13;
constexpr std::int64_t max_painted_numbers = 1 << 22;

/// Consecutive points along the last axis. The position is 0 on any axis that the field lacks.
struct Run {
  std::int64_t layer;
  std::int64_t row;
  std::int64_t first;
  std::int64_t last;

  auto operator<=>(const Run&) const = default;
};

[[noreturn]] void refuse_stroke() {
  refuse("the stroke is too large; paint with a smaller radius, or fewer points at a time");
}

Shape with_three_axes(Shape shape, std::int64_t filler) {
  shape.insert(shape.begin(), 3 - shape.size(), filler);
  return shape;
}

void add_dab(const Shape& centre, const Shape& radii, const Shape& shape, std::vector<Run>& runs) {
  const auto first = [&](int axis) {
    return std::max<std::int64_t>(centre[axis] - radii[axis], 0);
  };
  const auto last = [&](int axis) { return std::min(centre[axis] + radii[axis], shape[axis] - 1); };
  const auto squared_offset = [&](int axis, std::int64_t position) {
    const auto radius = static_cast<double>(std::max<std::int64_t>(radii[axis], 1));
    return std::pow(static_cast<double>(position - centre[axis]) / radius, 2);
  };
  // Points that lie exactly on the rim are inside, whatever the rounding.
  constexpr double rim = 1 + 1e-12;
  for (std::int64_t layer = first(0); layer <= last(0); ++layer) {
    for (std::int64_t row = first(1); row <= last(1); ++row) {
      const double rest = rim - squared_offset(0, layer) - squared_offset(1, row);
      if (rest < 0) continue;
      const auto reach = static_cast<std::int64_t>(static_cast<double>(radii[2]) * std::sqrt(rest));
      runs.push_back({layer, row, std::max<std::int64_t>(centre[2] - reach, 0),
                      std::min(centre[2] + reach, shape[2] - 1)});
      if (runs.size() > max_dabbed_rows) refuse_stroke();
    }
  }
}

std::vector<Run> merged(std::vector<Run> runs) {
  std::ranges::sort(runs);
  std::vector<Run> disjoint;
  for (const Run& run : runs) {
    if (!disjoint.empty() && disjoint.back().layer == run.layer && disjoint.back().row == run.row &&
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
  const Shape origin{run.layer, run.row, run.first};
  return {field.name, {origin.end() - axes, origin.end()}, std::move(values)};
}

}  // namespace

std::vector<Patch> patches_of(const Stroke& stroke, const FieldInfo& field) {
  const Shape& shape = field.type.shape;
  std::vector<Run> runs;
  for (const Shape& centre : stroke.centres) {
    if (!std::ranges::equal(centre, shape, std::less()))
      refuse("the point {} is outside '{}', a {}", to_string(centre), field.name,
             to_string(field.type));
    add_dab(with_three_axes(centre, 0), with_three_axes(stroke.radii, 0), with_three_axes(shape, 1),
            runs);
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
