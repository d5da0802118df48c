#include <algorithm>

#include "core/operators/building.hpp"
#include "core/operators/registry.hpp"
#include "core/support/range.hpp"

namespace pinion {

using ir::Index;

Field subscript(const Field& x, const std::vector<Subscript>& subscripts) {
  const Shape& source = x.shape();
  if (subscripts.size() > source.size()) {
    reject("a {} takes at most {}, but got {}{}", to_string(x.type()),
           counted(std::ssize(source), "index", "indices"), subscripts.size(),
           x.type().tensor.empty() ? "" : "; pick a component with vector_element(x, k)");
  }
  std::vector<Subscript> all = subscripts;
  all.resize(source.size(), Range{});
  const auto rank = static_cast<std::size_t>(std::ranges::count(all, 1, &Subscript::index));

  Shape shape;
  ir::Indices indices;
  for (std::size_t axis = 0; axis < source.size(); ++axis) {
    const std::int64_t length = source[axis];
    if (const auto* position = std::get_if<std::int64_t>(&all[axis])) {
      if (*position < -length || *position >= length) {
        reject("index {} is outside axis {} of a {}; use 0 to {}", *position, axis,
               to_string(x.type()), length - 1);
      }
      indices.push_back(Index::fixed(floor_mod(*position, length), rank, length));
      continue;
    }
    const Progression kept = resolve(std::get<Range>(all[axis]), length);
    if (kept.count == 0) {
      reject("the range on axis {} of a {} is empty; a field needs at least one point", axis,
             to_string(x.type()));
    }
    indices.push_back(Index::fixed(kept.first, rank, length));
    indices.back().scales[shape.size()] = kept.step;
    shape.push_back(kept.count);
  }
  return detail::gather(x, indices, shape);
}

Field slice(const Field& x, std::int64_t index) {
  detail::expect_axes("slice", x);
  if (index < 0 || index >= x.shape()[0]) {
    reject("slice: index {} is outside a {}; use 0 to {}", index, to_string(x.type()),
           x.shape()[0] - 1);
  }
  return subscript(x, {index});
}

Field flip(const Field& x) {
  return subscript(x, std::vector<Subscript>(x.shape().size(), Range{.step = -1}));
}

Field shift(const Field& x, const Shape& offsets, const Border& border) {
  detail::expect_same_size("shift", x, border);
  if (offsets.size() != x.shape().size()) {
    reject("shift: a {} needs {}, one for each axis, but got {}", to_string(x.type()),
           counted(std::ssize(x.shape()), "offset"), to_string(offsets));
  }
  ir::Indices indices = ir::identity_indices(x.shape());
  for (std::size_t axis = 0; axis < offsets.size(); ++axis) {
    // Every border repeats, or is constant, past two lengths. Smaller offsets cannot overflow.
    const std::int64_t period = 2 * x.shape()[axis];
    const std::int64_t offset = offsets[axis];
    indices[axis].offset =
        -(offset % period + std::clamp<std::int64_t>(offset / period, -1, 1) * period);
  }
  return detail::gather(x, indices, x.shape(), border);
}

Field shift_cyclic(const Field& x, const Shape& offsets) {
  return shift(x, offsets, Border::cyclic);
}

void register_indexing(Registry& registry) {
  registry.begin_family("Indexing");
  registry.add("shift", shift, {"x", "offsets", {"border", std::string("zero")}},
               "`y[p] = x[p - offsets]`, with one whole offset for each axis.");
  registry.add("shift_cyclic", shift_cyclic, {"x", "offsets"},
               "`shift` with the border \"cyclic\": NumPy's `roll`.");
  registry.add("flip", flip, {"x"}, "Reverses every field axis. Tensors stay as they are.");
  registry.add("slice", slice, {"x", "index"},
               "`x[index]`, which drops the first axis. For ranges, write `x[2, 10:50:4]`.");
}

}  // namespace pinion
