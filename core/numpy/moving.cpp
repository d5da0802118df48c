// The functions that move values into a new array.
#include <algorithm>
#include <cmath>

#include "core/numpy/table.hpp"
#include "core/operators/cell.hpp"

namespace pinion::np {
namespace {

using namespace detail;

Field rolled(const Field& x, std::size_t axis, const Field& places) {
  const std::int64_t length = x.shape()[axis];
  expect(places.type() == FieldType{}, "np.roll", "a number or a 0-D scalar as each shift", places);
  const std::optional<Array> known = known_values(places);
  if (!known)
    return np::get(
        x,
        at_axis(axis, with_dtype((positions_in_axis(x, {length}, 0) - np::trunc(places)) % length,
                                 integers)));
  if (known->scalar() != std::floor(known->scalar()))
    reject("np.roll: a shift must be a whole number, but is {}", known->scalar());
  // The shorter way round may be a stencil.
  Shape offsets(rank_of(x));
  offsets[axis] =
      static_cast<std::int64_t>(std::remainder(known->scalar(), static_cast<double>(length)));
  return shift_cyclic(x, offsets);
}

Border border_for(const std::string& mode, const std::vector<std::pair<Operand, Operand>>& values,
                  const Field& x) {
  if (mode == "edge" || mode == "wrap") return Border::named(mode);
  if (mode == "reflect" || mode == "symmetric")
    return mode == "reflect" ? Border::mirror : Border::reflect;
  if (mode != "constant")
    reject("np.pad: Pinion has the modes constant, edge, wrap, reflect and symmetric, but not '{}'",
           mode);
  if (values.size() != 1 && values.size() != rank_of(x))
    reject("np.pad: a {} needs one pair of constants, or {}, but got {}", to_string(x.type()),
           rank_of(x), values.size());
  std::vector<Border> axes;
  while (axes.size() < rank_of(x)) {
    const auto& [before, after] = values[axes.size() % values.size()];
    axes.push_back(Border::ends(cast_for(x, beside(x, before)), cast_for(x, beside(x, after))));
  }
  return Border::axes(axes);
}

Value pad_from(const Registry::Call& call) {
  const auto [x, widths, mode] = Registry::unpack<Field, std::vector<Margins>, std::string>(call);
  const auto pair_of = [&](const Value& value) {
    const Value::List ends = value.list() != nullptr ? *value.list() : Value::List{value};
    if (ends.empty() || ends.size() > 2)
      reject("expected a constant, or [before, after], but got {}", value.describe());
    return std::pair<Operand, Operand>(to_field(ends.front(), call.context().circuit),
                                       to_field(ends.back(), call.context().circuit));
  };
  return np::pad(x, widths, mode, call.converted(3, [&](const Value& given) {
    const bool has_axes =
        given.list() != nullptr && std::ranges::any_of(*given.list(), &Value::list);
    std::vector<std::pair<Operand, Operand>> values;
    for (const Value& axis : has_axes ? *given.list() : Value::List{given})
      values.push_back(pair_of(axis));
    return values;
  }));
}

Value roll_from(const Registry::Call& call) {
  const auto given = call.get<Value>(1);
  const bool is_one =
      given.list() == nullptr && (given.field() == nullptr || given.field()->shape().empty());
  const std::vector<Field> shifts =
      is_one ? std::vector{call.get<Field>(1)} : call.get<std::vector<Field>>(1);
  return roll(call.get<Field>(0), {shifts.begin(), shifts.end()}, call.get<Axes>(2));
}

/// Joins arrays that first get leading axes until they have `rank`.
Field joined_as(std::vector<Field> parts, std::size_t rank, std::int64_t axis) {
  for (Field& part : parts) {
    while (rank_of(part) < rank) part = expand_dims(part, 0);
  }
  return concatenate(parts, parts.empty() || rank_of(parts[0]) == 1 ? 0 : axis);
}

}  // namespace

Field roll(const Field& x, const std::vector<Operand>& shifts, const Axes& axes) {
  if (!axes.numbers()) return np::reshape(roll(flattened(x), shifts, 0), x.shape());
  const Shape& along = *axes.numbers();
  const std::optional<Shape> count = common_shape({std::ssize(shifts)}, {std::ssize(along)});
  if (!count || shifts.empty() || along.empty())
    reject("np.roll: got {} for {}", counted(std::ssize(shifts), "shift"),
           counted(std::ssize(along), "axis", "axes"));
  Field moved = x;
  for (std::size_t k = 0; std::cmp_less(k, (*count)[0]); ++k)
    moved = rolled(moved, axis_among("np.roll", along[k % along.size()], rank_of(x)),
                   beside(x, shifts[k % shifts.size()]));
  return moved;
}

Field pad(const Field& x, const std::vector<Margins>& widths, const std::string& mode,
          const std::vector<std::pair<Operand, Operand>>& values) {
  const Field padded = pinion::pad(x, widths, border_for(mode, values, x));
  return dtype_of(x).is_fixed || mode != "constant" ? typed_like(x, padded) : padded;
}

Field concatenate(const std::vector<Field>& parts, Axis axis) {
  if (parts.empty()) reject("np.concatenate: needs at least one array");
  if (!axis) {
    std::vector<Field> lines;
    std::ranges::transform(parts, std::back_inserter(lines), flattened);
    return concatenate(lines, 0);
  }
  const std::size_t along = axis_among("np.concatenate", *axis, rank_of(parts[0]));
  FieldType type{parts[0].shape()};
  type.shape[along] = 0;
  Dtype dtype = dtype_of(parts[0]);
  for (const Field& part : parts) {
    Shape shape = part.shape();
    if (shape.size() == type.shape.size()) shape[along] = type.shape[along];
    if (shape != type.shape)
      reject("np.concatenate: a {} and a {} differ in more than axis {}",
             to_string(parts[0].type()), to_string(part.type()), along);
    type.shape[along] += part.shape()[along];
    if (!part.type().tensor.empty()) type.tensor = part.type().tensor;
    if (is_complex(part)) type.element = Element::complex;
    dtype = promoted(dtype, dtype_of(part));
  }
  check_type(type);
  Field whole = broadcast(beside(parts[0], 0.0), type);
  for (std::int64_t first = 0; const Field& part : parts) {
    whole = np::assign(whole, at_axis(along, Range{first, first + part.shape()[along]}), part);
    first += part.shape()[along];
  }
  return with_dtype(whole, dtype);
}

Field stack(const std::vector<Field>& parts, std::int64_t axis) {
  if (parts.empty()) reject("np.stack: needs at least one array");
  const std::size_t along = axis_among("np.stack", axis, rank_of(parts[0]) + 1);
  Dtype dtype = dtype_of(parts[0]);
  for (const Field& part : parts) {
    if (part.shape() != parts[0].shape())
      reject("np.stack: the arrays must have one shape, but got a {} and a {}",
             to_string(parts[0].type()), to_string(part.type()));
    dtype = promoted(dtype, dtype_of(part));
  }
  const FieldType each = common_type("np.stack", parts);
  Shape shape = each.shape;
  shape.insert(shape.begin() + static_cast<std::ptrdiff_t>(along), std::ssize(parts));
  return with_dtype(tabulate(parts[0], shape, each.tensor,
                             [&](const Cell& cell) {
                               Point within = cell.point;
                               within.erase(within.begin() + static_cast<std::ptrdiff_t>(along));
                               return cell.among(
                                   cell.point[along], std::ssize(parts),
                                   [&](std::int64_t k) { return cell.at(parts[k], within); });
                             }),
                    dtype);
}

Field repeat(const Field& x, const Shape& repeats, Axis axis) {
  if (!axis) return np::repeat(flattened(x), repeats, 0);
  const std::size_t along = axis_among("np.repeat", *axis, rank_of(x));
  Shape shape = x.shape();
  constexpr std::int64_t max_listed = 1 << 26;
  if ((repeats.size() != 1 && std::ssize(repeats) != shape[along]) ||
      std::ranges::min(repeats) < 0 || std::ranges::max(repeats) > max_listed)
    reject("np.repeat: needs one count from 0 to 2**26, or {} of them, but got {}", shape[along],
           to_string(repeats));
  if (repeats.size() == 1) {
    shape[along] *= repeats[0];
    return gather(x, shape, [&](std::size_t k, const Point& p) {
      return k == along ? p[k] / repeats[0] : p[k];
    });
  }
  ir::Numbers positions;
  for (std::size_t k = 0; k < repeats.size() && std::ssize(positions) <= max_listed; ++k)
    positions.insert(positions.end(), repeats[k], static_cast<double>(k));
  if (positions.empty() || std::ssize(positions) > max_listed)
    reject("np.repeat: the counts must add up to between 1 and 2**26");
  const Shape listed{std::ssize(positions)};
  const ir::NodeId table = graph_of(x).table(std::move(positions), ir::field_element, listed);
  return np::get(x, at_axis(along, with_dtype(field_of(Access::data(x), table), integers)));
}

Field tile(const Field& x, const Shape& repeats) {
  if (repeats.size() > rank_of(x)) return tile(expand_dims(x, 0), repeats);
  check_type({repeats});
  Shape shape = x.shape();
  std::transform(repeats.rbegin(), repeats.rend(), shape.rbegin(), shape.rbegin(),
                 std::multiplies{});
  return gather(x, shape,
                [&](std::size_t axis, const Point& p) { return p[axis] % x.shape()[axis]; });
}

void register_moving(Registry& registry) {
  const Value none;
  registry.begin_family("NumPy: moving");
  registry.add("np.roll", {"a", "shift", {"axis", none}},
               "Shifts cyclically. A shift may be a 0-D field.", roll_from);
  registry.add("np.pad",
               {"array", "pad_width", {"mode", std::string("constant")}, {"constant_values", 0.0}},
               "Adds margins, in the mode constant, edge, wrap, reflect or symmetric.", pad_from);
  registry.add("np.concatenate", concatenate, {"arrays", {"axis", 0.0}},
               "Joins arrays along an axis that they have.");
  registry.add("np.stack", np::stack, {"arrays", {"axis", 0.0}}, "Joins arrays along a new axis.");
  registry.add("np.vstack", {"tup"}, "Joins rows.", [](const Registry::Call& call) {
    return joined_as(call.get<std::vector<Field>>(0), 2, 0);
  });
  registry.add("np.hstack", {"tup"}, "Joins columns.", [](const Registry::Call& call) {
    return joined_as(call.get<std::vector<Field>>(0), 1, 1);
  });
  registry.add("np.repeat", np::repeat, {"a", "repeats", {"axis", none}},
               "Repeats each position. The counts are known at build time.");
  registry.add("np.tile", tile, {"A", "reps"}, "Repeats the whole array.");
  registry.add("np.take", take, {"a", "indices", {"axis", none}, {"mode", std::string("raise")}},
               "Indexes one axis with integers.");
}

}  // namespace pinion::np
