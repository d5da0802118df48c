#include "core/numpy/selection.hpp"

#include <algorithm>
#include <cmath>

#include "core/ir/loop.hpp"

namespace pinion::np {
namespace {

using namespace detail;

std::size_t axes_taken(const Index& item) {
  if (std::holds_alternative<NewAxis>(item) || std::holds_alternative<Ellipsis>(item)) return 0;
  return is_mask(item) ? rank_of(std::get<Field>(item)) : 1;
}

[[noreturn]] void reject_position(const Field& x, std::size_t axis, double position) {
  reject("index {} is outside axis {} of a {}; use 0 to {}", position, axis, to_string(x.type()),
         x.shape()[axis] - 1);
}

/// Returns the positions of a constant mask's cells, as one array for each of its axes.
std::vector<Field> positions_of_mask(const Field& mask) {
  const std::optional<Array> known = known_values(mask, 1 << 27);
  if (!known) {
    reject(
        "the length of x[mask] depends on the run, but every shape is fixed beforehand; use "
        "np.where(mask, a, b), "
        "or assign one number, as in x[mask] = 0");
  }
  std::vector<ir::Numbers> positions(rank_of(mask));
  Shape position(rank_of(mask));
  for (std::size_t i = 0; i < known->size(); ++i, next_position(position, mask.shape())) {
    for (std::size_t axis = 0; axis < position.size() && (*known)[i] != 0; ++axis)
      positions[axis].push_back(static_cast<double>(position[axis]));
  }
  if (positions.empty() || positions[0].empty())
    reject("the mask picks no cell, but a field needs at least one point");
  std::vector<Field> arrays;
  for (ir::Numbers& numbers : positions) {
    const Shape shape{std::ssize(numbers)};
    const ir::NodeId table = graph_of(mask).table(std::move(numbers), ir::field_element, shape);
    arrays.push_back(with_dtype(field_of(Access::data(mask), table), integers));
  }
  return arrays;
}

/// Returns the least and the greatest position, if they are known before the run.
std::optional<std::pair<double, double>> bounds_of(const Field& positions) {
  const ir::Graph& graph = graph_of(positions);
  if (const std::optional<ir::Affine> line = ir::as_affine(graph, planes_of(positions)[0])) {
    const auto* counter =
        line->iteration ? std::get_if<ir::Argument>(&graph[*line->iteration].payload) : nullptr;
    const std::int64_t count = counter != nullptr ? counter->bound : 0;
    if (line->step != 0 && count == 0) return std::nullopt;
    const ir::Interval range = ir::Index{joined(line->scales, {line->step}), line->offset}.range(
        joined(positions.shape(), {count}));
    return std::pair(static_cast<double>(range.low), static_cast<double>(range.high));
  }
  const std::optional<Array> known = known_values(positions);
  if (!known) return std::nullopt;
  const std::vector<double> all = known->to_vector();
  for (const double position : all) {
    if (position != std::floor(position))
      reject("an index must be a whole number, but one is {}", position);
  }
  const auto [low, high] = std::ranges::minmax(all);
  return std::pair(low, high);
}

class Selector {
 public:
  explicit Selector(const Field& x) : x_(x) {}

  Selection select(const Indices& indices) {
    Indices items;
    for (std::size_t axis = 0; const Index& item : spelled_out(x_, indices)) {
      if (is_mask(item)) {
        expect_mask_fits(x_, axis, std::get<Field>(item));
        std::ranges::copy(positions_of_mask(std::get<Field>(item)), std::back_inserter(items));
      } else {
        items.push_back(item);
      }
      axis += axes_taken(item);
    }
    find_array_shape(items);
    // The arrays' axes come first, unless all the arrays and integers stand side by side.
    const auto is_position = [](const Index& item) {
      return std::holds_alternative<Field>(item) || std::holds_alternative<std::int64_t>(item);
    };
    const auto first = std::ranges::find_if(indices, is_position);
    const bool are_adjacent = std::none_of(std::find_if_not(first, indices.end(), is_position),
                                           indices.end(), is_position);
    if (!are_adjacent) add_array_axes();
    for (const Index& item : items) {
      if (is_position(item)) add_array_axes();
      std::visit([&](const auto& one) { add(one); }, item);
    }
    return std::move(selection_);
  }

 private:
  void find_array_shape(const Indices& items) {
    for (const Index& item : items) {
      const auto* array = std::get_if<Field>(&item);
      const std::optional<Shape> common =
          array == nullptr ? selection_.array_shape
                           : common_shape(selection_.array_shape, array->shape());
      if (!common)
        reject("index arrays of the shapes {} and {} cannot be broadcast together",
               to_string(selection_.array_shape), to_string(array->shape()));
      selection_.array_shape = *common;
    }
  }

  void add_array_axes() {
    if (std::exchange(has_array_axes_, true)) return;
    selection_.first_array_axis = selection_.shape.size();
    selection_.shape = joined(selection_.shape, selection_.array_shape);
  }

  std::size_t axis() const { return selection_.axes.size(); }
  std::int64_t length() const { return x_.shape()[axis()]; }

  void add(Ellipsis /*dots*/) {}
  void add(NewAxis /*none*/) { selection_.shape.push_back(1); }

  void add(const Range& range) {
    selection_.axes.push_back({resolve(range, length()), selection_.shape.size()});
    selection_.shape.push_back(selection_.axes.back().cells.count);
  }

  void add(std::int64_t position) {
    if (position < -length() || position >= length())
      reject_position(x_, axis(), static_cast<double>(position));
    selection_.axes.push_back({{floor_mod(position, length()), 0, 1}});
  }

  void add(const Field& given) {
    const Field positions = beside(x_, given);
    const auto count = static_cast<double>(length());
    const auto bounds = bounds_of(positions);
    if (bounds && (bounds->first < -count || bounds->second >= count))
      reject_position(x_, axis(), bounds->first < -count ? bounds->first : bounds->second);
    if (bounds && bounds->first == bounds->second)
      return add(static_cast<std::int64_t>(bounds->first));
    Field counted = positions;
    if (!bounds || bounds->first < 0)
      counted = bounds && bounds->second < 0
                    ? positions + count
                    : pinion::where(positions < 0, positions + count, positions);
    if (!bounds) {
      Field is_inside = (counted >= 0) * (counted < count);
      if (dtype_of(positions) != integers)
        is_inside = is_inside * (pinion::floor(positions) == positions);
      counted = pinion::where(is_inside, counted, -1);
      selection_.is_inside = selection_.is_inside ? *selection_.is_inside * is_inside : is_inside;
    }
    selection_.axes.push_back({.positions = stretched(counted, selection_.array_shape)});
  }

  const Field& x_;
  Selection selection_;
  bool has_array_axes_ = false;
};

}  // namespace

bool Selection::has_positions() const {
  return !array_shape.empty() ||
         std::ranges::any_of(axes, [](const Along& along) { return along.positions.has_value(); });
}

bool is_mask(const Index& item) {
  const auto* field = std::get_if<Field>(&item);
  if (field == nullptr) return false;
  const Dtype::Kind kind = dtype_of(*field).kind;
  const bool is_scalar = field->type().tensor.empty() && !is_complex(*field);
  if (is_scalar && kind <= Dtype::integer) return kind == Dtype::boolean;
  if (is_scalar && kind == Dtype::unspecified && field->shape().empty()) return false;
  // Constants from a file or from `coordinates` are integers, unless they could also be a mask.
  const std::optional<Array> known =
      is_scalar && kind == Dtype::unspecified ? known_values(*field) : std::nullopt;
  if (known && std::ranges::any_of(known->to_vector(),
                                   [](double value) { return value != 0 && value != 1; }))
    return false;
  reject(
      "an index array must be a mask or have integers, but got a {} of real numbers; for a mask, "
      "write mask != 0 and join masks with |, and for positions use .astype(int)",
      to_string(field->type()));
}

Indices spelled_out(const Field& x, const Indices& indices) {
  const auto is_ellipsis = [](const Index& item) { return std::holds_alternative<Ellipsis>(item); };
  if (std::ranges::count_if(indices, is_ellipsis) > 1) reject("an index can have only one '...'");
  std::size_t taken = 0;
  for (const Index& item : indices) taken += axes_taken(item);
  if (taken > rank_of(x)) {
    reject("a {} takes at most {}, but got {}{}", to_string(x.type()),
           counted(std::ssize(x.shape()), "index", "indices"), taken,
           x.type().tensor.empty() ? "" : "; pick a component with vector_element(x, k)");
  }
  Indices all = indices;
  auto rest = std::ranges::find_if(all, is_ellipsis);
  if (rest != all.end()) rest = all.erase(rest);
  all.insert(rest, rank_of(x) - taken, Range{});
  return all;
}

void expect_mask_fits(const Field& x, std::size_t axis, const Field& mask) {
  if (std::equal(mask.shape().begin(), mask.shape().end(),
                 x.shape().begin() + static_cast<std::ptrdiff_t>(axis)))
    return;
  reject("a mask of the shape {} does not match a {} from axis {} on", to_string(mask.shape()),
         to_string(x.type()), axis);
}

Selection select_cells(const Field& x, const Indices& indices) {
  return Selector(x).select(indices);
}

}  // namespace pinion::np
