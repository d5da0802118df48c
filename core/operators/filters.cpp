#include "core/operators/building.hpp"
#include "core/operators/registry.hpp"

namespace pinion {
namespace {

using ir::Index;
using ir::NodeId;
using ir::Op;

/// Smaller filters become plain stencils, which fuse with their neighbours; larger ones a loop.
constexpr std::int64_t most_unrolled_taps = 81;

/// One axis of `y[i] = Σ k[j] x[i + j - centre]`.
struct FilterAxis {
  std::int64_t centre;
  std::int64_t result_length;
};

std::vector<FilterAxis> filter_axes(std::string_view operation, const Field& x, const Field& filter,
                                    const Border& border, bool flipped) {
  detail::expect_axes(operation, x);
  const std::size_t rank = x.shape().size();
  if (filter.shape().size() != rank) {
    reject(
        "{}: a {} needs a filter with {} too, but got a {}; write a filter as nested lists, and "
        "scale one as k * field([...])",
        operation, to_string(x.type()), counted(std::ssize(x.shape()), "axis", "axes"),
        to_string(filter.type()));
  }
  std::vector<FilterAxis> axes;
  for (std::size_t axis = 0; axis < rank; ++axis) {
    const std::int64_t taps = filter.shape()[axis];
    // How far the result reaches past each end. An even filter is centred as in scipy.ndimage.
    const auto reach = [&](Border::Kind kind, std::int64_t same_size) {
      if (kind == Border::valid) return std::int64_t{0};
      return kind == Border::full ? taps - 1 : same_size;
    };
    const std::int64_t middle = flipped ? (taps - 1) / 2 : taps / 2;
    const auto [low, high] = border.on_axis(axis, rank);
    const std::int64_t centre = reach(low.kind, middle);
    const std::int64_t length =
        centre + x.shape()[axis] + reach(high.kind, taps - 1 - middle) - (taps - 1);
    if (length < 1) {
      reject("{}: with the border 'valid' the filter must fit, but {} is larger than {}", operation,
             to_string(filter.shape()), to_string(x.shape()));
    }
    axes.push_back({centre, length});
  }
  return axes;
}

Field apply_filter(std::string_view operation, const Field& x, const Field& given,
                   const Border& border, bool flipped) {
  const Field filter = detail::as_field(given, detail::Access::data(x));
  const std::vector<FilterAxis> axes = filter_axes(operation, x, filter, border, flipped);
  const Shape& taps = filter.shape();
  const std::size_t rank = axes.size();
  FieldType type{{}, x.type().tensor.empty() ? filter.type().tensor : x.type().tensor};
  if (!filter.type().tensor.empty() && filter.type().tensor != type.tensor) {
    reject("{}: cannot filter a {} with a {}; the tensor shapes must be equal, or one scalar",
           operation, to_string(x.type()), to_string(filter.type()));
  }
  for (const FilterAxis& axis : axes) type.shape.push_back(axis.result_length);

  // The term at `tap`. Without one, the reader has an extra axis over the taps of each field axis.
  ir::Graph& graph = detail::graph_of(x);
  const auto term = [&](std::size_t plane, const Shape& tap) {
    const Shape reader = tap.empty() ? joined(type.shape, taps) : type.shape;
    const Shape weight_reader = tap.empty() ? reader : Shape{};
    ir::Indices in_x;
    ir::Indices in_filter;
    for (std::size_t axis = 0; axis < rank; ++axis) {
      const std::int64_t first = tap.empty() ? 0 : tap[axis];
      in_x.push_back(Index::along(axis, reader.size(), x.shape()[axis]));
      in_x.back().offset = first - axes[axis].centre;
      in_filter.push_back(
          Index::fixed(flipped ? taps[axis] - 1 - first : first, weight_reader.size(), taps[axis]));
      if (!tap.empty()) continue;
      in_x.back().scales[rank + axis] = 1;
      in_filter.back().scales[rank + axis] = flipped ? -1 : 1;
    }
    return graph.scalar(Op::multiply,
                        {detail::read_plane(filter, type.tensor, plane, in_filter, weight_reader),
                         detail::read_plane(x, type.tensor, plane, in_x, reader, border)});
  };

  return detail::make_field(x, type, [&](std::size_t plane) {
    if (element_count(taps) > most_unrolled_taps || is_packed(type)) {
      return graph.add({.op = Op::fold, .shape = plane_shape(type), .operands = {term(plane, {})}});
    }
    Shape tap(rank);
    NodeId total = term(plane, tap);
    while (advance(tap, taps)) total = graph.scalar(Op::add, {total, term(plane, tap)});
    return total;
  });
}

}  // namespace

Field cross_correlate(const Field& x, const Field& filter, const Border& border) {
  return apply_filter("cross_correlate", x, filter, border, false);
}

Field convolve(const Field& x, const Field& filter, const Border& border) {
  return apply_filter("convolve", x, filter, border, true);
}

Field laplacian(const Field& x, const Border& border) {
  detail::expect_axes("laplacian", x);
  detail::expect_same_size("laplacian", x, border);
  const std::size_t rank = x.shape().size();
  std::optional<Field> around;
  for (std::size_t axis = 0; axis < rank; ++axis) {
    for (std::int64_t side : {1, -1}) {
      Shape offsets(rank);
      offsets[axis] = side;
      const Field neighbour = shift(x, offsets, border);
      around = around ? *around + neighbour : neighbour;
    }
  }
  return around.value() - static_cast<double>(2 * rank) * x;
}

void register_filters(Registry& registry) {
  const Parameter border{"border", std::string("zero")};
  registry.begin_family("Filters");
  registry.add("laplacian", laplacian, {"x", border},
               "On d axes, the sum of the 2d neighbours along them, minus 2d·x.");
  registry.add("cross_correlate", cross_correlate, {"x", "filter", border},
               "`y[i] = Σ filter[j]·x[i + j - h]` on each axis, with `h = L // 2` for a filter of "
               "length L, as in `scipy.ndimage`. The border \"valid\" gives n - L + 1 points and "
               "\"full\" n + L - 1. Tensor components pair up, or a scalar side serves all. The "
               "filter may change with time.");
  registry.add("convolve", convolve, {"x", "filter", border},
               "`cross_correlate` with the filter flipped, and `h = (L - 1) // 2`.");
}

}  // namespace pinion
