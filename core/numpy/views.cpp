// Views of arrays: indexing, reshaping, and moving axes.
#include <algorithm>

#include "core/numpy/selection.hpp"
#include "core/numpy/table.hpp"
#include "core/operators/cell.hpp"

namespace pinion::np {
namespace {

using namespace detail;

ViewStep indexing(const Field& x, const Indices& indices) {
  return {[=](const Field& base) { return np::get(base, indices); },
          [=](const Field& base, const Field& view) { return np::assign(base, indices, view); },
          [=](const Shape& strides) -> std::optional<Shape> {
            const Selection selection = select_cells(x, indices);
            if (!selection.array_shape.empty() || selection.shape.empty()) return std::nullopt;
            Shape own(selection.shape.size());
            for (std::size_t axis = 0; axis < strides.size(); ++axis) {
              const Selection::Along& along = selection.axes[axis];
              if (along.result_axis) own[*along.result_axis] = strides[axis] * along.cells.step;
            }
            return own;
          }};
}

template <class Item>
std::vector<Item> in_order(const std::vector<Item>& items, const AxisList& order) {
  std::vector<Item> moved;
  for (const std::size_t axis : order) moved.push_back(items[axis]);
  return moved;
}

AxisList inverse_of(const AxisList& order) {
  AxisList inverse(order.size());
  for (std::size_t k = 0; k < order.size(); ++k) inverse[order[k]] = k;
  return inverse;
}

Field permuted(const Field& x, const AxisList& order) {
  const AxisList inverse = inverse_of(order);
  return gather(x, in_order(x.shape(), order),
                [&](std::size_t axis, const Point& p) { return p[inverse[axis]]; });
}

ViewStep permuting(const AxisList& order) {
  return {
      [=](const Field& base) { return permuted(base, order); },
      [=](const Field& /*base*/, const Field& view) { return permuted(view, inverse_of(order)); },
      [=](const Shape& strides) { return in_order(strides, order); }};
}

Field reshaped(const Field& x, const Shape& shape) {
  if (shape == x.shape()) return x;
  const FieldType type{shape, x.type().tensor, is_complex(x) ? Element::complex : Element::real};
  check_type(type);
  return typed_like(x, make_field(x, type, [&](std::size_t plane) {
                      return graph_of(x).reshape(planes_of(x)[plane], plane_shape(type));
                    }));
}

/// NumPy can reshape without a copy if it only joins axes that follow each other in memory.
std::optional<Shape> strides_after_reshape(const Shape& from, const Shape& strides,
                                           const Shape& to) {
  Shape own(to.size());
  std::size_t source = from.size();
  std::int64_t stride = 0;
  std::int64_t left = 1;
  for (std::size_t axis = to.size(); axis-- > 0;) {
    while (left % to[axis] != 0) {
      if (from[--source] == 1) continue;
      if (left == 1) stride = strides[source];
      if (strides[source] != stride * left) return std::nullopt;
      left *= from[source];
    }
    own[axis] = stride;
    stride *= to[axis];
    left /= to[axis];
  }
  return own;
}

ViewStep reshaping(const Field& x, const Shape& wanted) {
  Shape shape = wanted;
  const auto unknown = std::ranges::find(shape, -1);
  if (unknown != shape.end()) *unknown = 1;
  if (std::ranges::all_of(shape, [](std::int64_t length) { return length > 0; }))
    check_type({shape});
  if (unknown != shape.end() && std::ranges::min(shape) > 0)
    *unknown = x.type().points() / element_count(shape);
  if (std::ranges::any_of(shape, [](std::int64_t length) { return length < 1; }) ||
      element_count(shape) != x.type().points())
    reject("np.reshape: a {} cannot take the shape {}, since it has {}", to_string(x.type()),
           to_string(wanted), counted(x.type().points(), "point"));
  return {[=](const Field& base) { return reshaped(base, shape); },
          [](const Field& base, const Field& view) { return reshaped(view, base.shape()); },
          [=, from = x.shape()](const Shape& strides) {
            return strides_after_reshape(from, strides, shape);
          }};
}

ViewStep flipping(const Field& x, const Axes& axes) {
  Indices indices(rank_of(x), Range{});
  for (const std::size_t axis : axes_among("np.flip", axes, rank_of(x)))
    indices[axis] = Range{.step = -1};
  return indexing(x, indices);
}

ViewStep transposing(const Field& x, const Axes& axes) {
  AxisList order = axes_among("np.transpose", axes, rank_of(x));
  if (order.size() != rank_of(x))
    reject("np.transpose: a {} needs {}, but got {}", to_string(x.type()),
           counted(std::ssize(x.shape()), "axis", "axes"), order.size());
  if (!axes.numbers()) std::ranges::reverse(order);
  return permuting(order);
}

ViewStep swapping(const Field& x, std::int64_t axis1, std::int64_t axis2) {
  AxisList order = axes_among("np.swapaxes", {}, rank_of(x));
  std::swap(order[axis_among("np.swapaxes", axis1, rank_of(x))],
            order[axis_among("np.swapaxes", axis2, rank_of(x))]);
  return permuting(order);
}

ViewStep moving_axes(const Field& x, const Axes& source, const Axes& destination) {
  const AxisList from = axes_among("np.moveaxis", source, rank_of(x));
  const AxisList to = axes_among("np.moveaxis", destination, rank_of(x));
  if (from.size() != to.size())
    reject("np.moveaxis: got {} to move, but {}", counted(std::ssize(from), "axis", "axes"),
           counted(std::ssize(to), "destination"));
  AxisList order;
  for (std::size_t axis = 0, unmoved = 0; axis < rank_of(x); ++axis) {
    const auto place = std::ranges::find(to, axis);
    while (std::ranges::count(from, unmoved) > 0) ++unmoved;
    order.push_back(place != to.end() ? from[place - to.begin()] : unmoved++);
  }
  return permuting(order);
}

ViewStep expanding(const Field& x, const Axes& axes) {
  if (!axes.numbers()) reject("np.expand_dims: needs an axis");
  Indices indices(rank_of(x) + axes.numbers()->size(), Range{});
  for (const std::size_t axis : axes_among("np.expand_dims", axes, indices.size()))
    indices[axis] = newaxis;
  return indexing(x, indices);
}

ViewStep squeezing(const Field& x, const Axes& axes) {
  Indices indices(rank_of(x), Range{});
  for (const std::size_t axis : axes_among("np.squeeze", axes, rank_of(x))) {
    if (x.shape()[axis] == 1) indices[axis] = 0;
    if (x.shape()[axis] > 1 && axes.numbers())
      reject("np.squeeze: axis {} of a {} is longer than 1", axis, to_string(x.type()));
  }
  return indexing(x, indices);
}

ViewStep broadcasting(const Field& x, const Shape& shape) {
  const FieldType type{shape, x.type().tensor, is_complex(x) ? Element::complex : Element::real};
  check_type(type);
  if (!broadcasts_to(x.type(), type))
    reject("np.broadcast_to: a {} does not broadcast to {}", to_string(x.type()), to_string(shape));
  return {[=](const Field& base) { return broadcast(base, type); },
          {},
          [=](const Shape& /*strides*/) { return Shape(shape.size()); }};
}

ViewStep ravelling(const Field& x) {
  ViewStep step = reshaping(x, {-1});
  step.strides = [inner = step.strides](const Shape& strides) {
    return inner(strides) == Shape{1} ? std::optional(Shape{1}) : std::nullopt;
  };
  return step;
}

template <bool is_real_part>
ViewStep taking_part(const Field& x) {
  const auto put = [](const Field& base, const Field& view) {
    if (!is_complex(base)) return view;
    return is_real_part ? pinion::complex(view, imaginary_part(base))
                        : pinion::complex(real_part(base), view);
  };
  ViewStep step{is_real_part ? real_part : imaginary_part, put,
                [](const Shape& strides) { return strides; }};
  if (!is_real_part && !is_complex(x)) step.put = {};
  return step;
}

template <int axis>
ViewStep flipping_axis(const Field& x) {
  return flipping(x, axis);
}

/// Adds a function that takes an array, and gives the view that `step_for` describes.
template <class... Types>
void add_view(Registry& registry, std::string name, ViewStep (*step_for)(const Field&, Types...),
              std::vector<Parameter> parameters, std::string definition) {
  registry.add(std::move(name), std::move(parameters), std::move(definition),
               [=](const Registry::Call& call) -> Value {
                 const auto arguments = Registry::unpack<Field, Types...>(call);
                 const auto given = call.get<Value>(0);
                 const ArrayRef array =
                     given.array() != nullptr ? *given.array() : ArrayRef(std::get<0>(arguments));
                 return array.viewed(std::apply(step_for, arguments));
               });
}

}  // namespace

Value indexed(const Value& array, const Indices& indices) {
  return array.array()->viewed(indexing(*array.field(), indices));
}

Field flip(const Field& x, const Axes& axes) { return flipping(x, axes).get(x); }
Field transpose(const Field& x, const Axes& axes) { return transposing(x, axes).get(x); }
Field swapaxes(const Field& x, std::int64_t axis1, std::int64_t axis2) {
  return swapping(x, axis1, axis2).get(x);
}
Field moveaxis(const Field& x, const Axes& source, const Axes& destination) {
  return moving_axes(x, source, destination).get(x);
}
Field reshape(const Field& x, const Shape& shape) { return reshaping(x, shape).get(x); }
Field expand_dims(const Field& x, const Axes& axes) { return expanding(x, axes).get(x); }
Field squeeze(const Field& x, const Axes& axes) { return squeezing(x, axes).get(x); }
Field broadcast_to(const Field& x, const Shape& shape) { return broadcasting(x, shape).get(x); }
Field real(const Field& x) { return real_part(x); }
Field imag(const Field& x) { return imaginary_part(x); }

void register_views(Registry& registry) {
  const Parameter axis{"axis", Value{}};
  registry.begin_family("NumPy: views");
  add_view(registry, "np.reshape", reshaping, {"a", "shape"},
           "The points in C order, on another grid. One length may be -1.");
  add_view(registry, "np.ravel", ravelling, {"a"}, "The points on one axis.");
  add_view(registry, "np.transpose", transposing, {"a", {"axes", Value{}}},
           "The axes in another order, reversed by default.");
  add_view(registry, "np.swapaxes", swapping, {"a", "axis1", "axis2"}, "Exchanges two axes.");
  add_view(registry, "np.moveaxis", moving_axes, {"a", "source", "destination"},
           "Moves some axes, and keeps the order of the others.");
  add_view(registry, "np.expand_dims", expanding, {"a", "axis"}, "Adds axes of length 1.");
  add_view(registry, "np.squeeze", squeezing, {"a", axis}, "Removes axes of length 1.");
  add_view(registry, "np.flip", flipping, {"m", axis}, "Reverses some axes, or all.");
  add_view(registry, "np.flipud", flipping_axis<0>, {"m"}, "Reverses axis 0.");
  add_view(registry, "np.fliplr", flipping_axis<1>, {"m"}, "Reverses axis 1.");
  add_view(registry, "np.broadcast_to", broadcasting, {"array", "shape"},
           "Repeats an array over a shape. The view is read-only.");
  registry.begin_family("NumPy: views", true);
  add_view(registry, "np.real", taking_part<true>, {"val"}, "The real part.");
  add_view(registry, "np.imag", taking_part<false>, {"val"}, "The imaginary part.");
}

}  // namespace pinion::np
