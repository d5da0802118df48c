// The functions that make arrays.
#include <cmath>

#include "core/ir/loop.hpp"
#include "core/numpy/table.hpp"

namespace pinion::np {
namespace {

using namespace detail;

Type type_of(const Field& x) {
  if (is_complex(x)) return Type::complex;
  const Dtype::Kind kind = dtype_of(x).kind;
  if (kind > Dtype::integer) return Type::real;
  return kind == Dtype::boolean ? Type::boolean : Type::integer;
}

Field filled(std::string_view function, const Field& value, const Shape& shape, const Shape& tensor,
             Type type) {
  const Field typed = astype(value, type);
  const FieldType whole{shape, tensor.empty() ? value.type().tensor : tensor,
                        is_complex(typed) ? Element::complex : Element::real};
  check_type(whole);
  if (!broadcasts_to(typed.type(), whole))
    reject("{}: cannot fill a {} with a {}", function, to_string(whole), to_string(value.type()));
  return broadcast(typed, whole);
}

Field number_in(Circuit& circuit, const Operand& value) {
  return as_field(value, Access::data(circuit));
}

double known_number(std::string_view function, const Field& x) {
  const std::optional<Array> known = x.type() == FieldType{} ? known_values(x) : std::nullopt;
  if (!known)
    reject("{}: the length must be known at build time, so its arguments must be real numbers",
           function);
  return known->scalar();
}

Value array_from(const Registry::Call& call, bool may_share) {
  auto given = call.get<Value>(0);
  const auto x = call.get<Field>(0);
  const auto type = call.get<std::optional<Type>>(1);
  if (may_share && given.array() != nullptr && type.value_or(type_of(x)) == type_of(x))
    return given;
  if (type) return astype(x, *type);
  return given.array() != nullptr ? x : with_fixed_dtype(x);
}

Field optionally_typed(const Registry::Call& call, std::size_t position, const Field& x) {
  const auto type = call.get<std::optional<Type>>(position);
  return type ? astype(x, *type) : x;
}

Value arange_from(const Registry::Call& call) {
  const auto stop = call.get<std::optional<Operand>>(1);
  const auto first = call.get<Operand>(0);
  return optionally_typed(
      call, 3,
      arange(call.context().circuit, stop ? first : 0, stop.value_or(first), call.get<Operand>(2)));
}

Value linspace_from(const Registry::Call& call) {
  const auto [start, stop, num, endpoint, with_step] =
      Registry::unpack<Operand, Operand, std::int64_t, bool, bool>(call);
  const Field points =
      optionally_typed(call, 5, linspace(call.context().circuit, start, stop, num, endpoint));
  if (!with_step) return points;
  return {{points, at_build_time((stop - start) / static_cast<double>(num - (endpoint ? 1 : 0)))},
          ContainerKind::tuple};
}

Shape shape_of(const Registry::Call& call) { return call.get<Field>(0).shape(); }

}  // namespace

Field astype(const Field& x, Type type) {
  if (type == Type::boolean) return nonzero(x);
  if (type == Type::complex) return is_complex(x) ? x : pinion::complex(x);
  if (is_complex(x)) reject("a complex array has no real dtype; take its .real first");
  if (type == Type::real) return with_dtype(real_part(x), reals);
  // A state that starts with integers may have reals later, so only a fixed dtype is certain.
  const bool is_exact = (is_whole(dtype_of(x)) && dtype_of(x).is_fixed) ||
                        (x.type() == FieldType{} && ir::as_affine(graph_of(x), planes_of(x)[0]));
  // Adding 0 turns -0 into 0, as an integer has it.
  return with_dtype(is_exact ? x : np::trunc(x) + 0.0, integers);
}

Field full(Circuit& circuit, const Shape& shape, const Operand& value, std::optional<Type> type) {
  const Field given = number_in(circuit, value);
  return filled("np.full", given, shape, {}, type.value_or(type_of(given)));
}

Field zeros(Circuit& circuit, const Shape& shape, std::optional<Type> type) {
  return np::full(circuit, shape, 0, type.value_or(Type::real));
}
Field ones(Circuit& circuit, const Shape& shape, std::optional<Type> type) {
  return np::full(circuit, shape, 1, type.value_or(Type::real));
}

Field full_like(const Field& x, const Operand& value, std::optional<Type> type) {
  // A state that starts with whole numbers may hold any later.
  const Type own = dtype_of(x).is_fixed || is_complex(x) ? type_of(x) : Type::real;
  return filled("np.full_like", beside(x, value), x.shape(), x.type().tensor, type.value_or(own));
}

Field zeros_like(const Field& x, std::optional<Type> type) { return full_like(x, 0, type); }
Field ones_like(const Field& x, std::optional<Type> type) { return full_like(x, 1, type); }

Field arange(Circuit& circuit, const Operand& start, const Operand& stop, const Operand& step) {
  const Field first = number_in(circuit, start);
  const Field last = number_in(circuit, stop);
  const Field spacing = number_in(circuit, step);
  const double count = std::ceil(known_number("np.arange", (last - first) / spacing));
  if (!(count >= 1 && count <= 0x1p48))
    reject("np.arange: these arguments give {} points, but a field needs from 1 to 2**48", count);
  Field points = positions_in_axis(first, {static_cast<std::int64_t>(count)}, 0);
  if (known_number("np.arange", spacing) != 1) points = points * spacing;
  if (known_number("np.arange", first) != 0) points = points + first;
  return with_dtype(points, is_whole(dtype_of(first + last + spacing)) ? integers : reals);
}

Field linspace(Circuit& circuit, const Operand& start, const Operand& stop, std::int64_t num,
               bool endpoint) {
  const Field first = number_in(circuit, start);
  const Field span = stop - first;
  const Field place = laid_along(positions_in_axis(first, {num}, 0), 0, 1 + rank_of(span));
  const std::int64_t intervals = std::max<std::int64_t>(num - (endpoint ? 1 : 0), 1);
  const Field points = place * (span / static_cast<double>(intervals)) + first;
  return with_dtype(endpoint && num > 1 ? pinion::where(place == intervals, stop, points) : points,
                    reals);
}

std::vector<Field> meshgrid(const std::vector<Field>& lines, const std::string& indexing,
                            bool sparse) {
  if (indexing != "xy" && indexing != "ij")
    reject(R"(np.meshgrid: the indexing is "xy" or "ij", but got "{}")", indexing);
  std::vector<Field> grids;
  Shape shape(lines.size());
  for (const Field& line : lines) {
    const std::size_t axis =
        indexing == "xy" && lines.size() > 1 && grids.size() < 2 ? 1 - grids.size() : grids.size();
    shape[axis] = line.type().points();
    grids.push_back(laid_along(flattened(line), axis, lines.size()));
  }
  for (Field& grid : grids) grid = sparse ? grid : broadcast_to(grid, shape);
  return grids;
}

Field indices(Circuit& circuit, const Shape& shape, std::optional<Type> type) {
  std::vector<Field> grids;
  while (grids.size() < shape.size())
    grids.push_back(positions_in_axis(number_in(circuit, 0), shape, grids.size()));
  return astype(np::stack(grids), type.value_or(Type::integer));
}

Field eye(Circuit& circuit, std::int64_t rows, std::optional<std::int64_t> columns, std::int64_t k,
          std::optional<Type> type) {
  const Shape shape{rows, columns.value_or(rows)};
  return astype(circuit.coordinates(shape, 0) + k == circuit.coordinates(shape, 1),
                type.value_or(Type::real));
}

void register_making(Registry& registry) {
  const Parameter dtype{"dtype", Value{}};
  const Value no = Value::truth(false);
  registry.begin_family("NumPy: making");
  registry.add_maker("np.zeros", np::zeros, {"shape", dtype}, "0 everywhere.");
  registry.add_maker("np.ones", np::ones, {"shape", dtype}, "1 everywhere.");
  registry.add_maker("np.empty", np::zeros, {"shape", dtype}, "An array to fill. It starts as 0.");
  registry.add_maker("np.full", np::full, {"shape", "fill_value", dtype},
                     "A value that is broadcast to the shape.");
  registry.add("np.zeros_like", zeros_like, {"a", dtype}, "0 on the grid of `a`.");
  registry.add("np.ones_like", ones_like, {"a", dtype}, "1 on the grid of `a`.");
  registry.add("np.empty_like", zeros_like, {"prototype", dtype},
               "An array to fill. It starts as 0.");
  registry.add("np.full_like", full_like, {"a", "fill_value", dtype},
               "A value on the grid of `a`.");
  registry.add("np.array", {"object", dtype},
               "A new array, from a field or from nested lists of numbers and fields.",
               [](const Registry::Call& call) { return array_from(call, false); });
  registry.add("np.asarray", {"a", dtype},
               "The same, but an array of the right dtype is returned itself.",
               [](const Registry::Call& call) { return array_from(call, true); });
  registry.add("np.copy", pinion::copy, {"a"},
               "A new array that can be assigned into. It costs nothing.");
  registry.add("np.arange", {"start", {"stop", Value{}}, {"step", 1.0}, dtype},
               "Evenly spaced numbers below `stop`.", arange_from);
  registry.add(
      "np.linspace",
      {"start", "stop", {"num", 50.0}, {"endpoint", Value::truth(true)}, {"retstep", no}, dtype},
      "`num` evenly spaced numbers. The two ends may be fields.", linspace_from);
  registry.add("np.meshgrid", meshgrid,
               {Parameter::rest("xi"), {"indexing", std::string("xy")}, {"sparse", no}},
               "A grid of coordinates for each line.");
  registry.add_maker("np.indices", indices, {"dimensions", dtype},
                     "Each point's position on each axis, stacked.");
  registry.add_maker("np.eye", eye, {"N", {"M", Value{}}, {"k", 0.0}, dtype},
                     "1 on a diagonal, and 0 elsewhere.");
  registry.add("np.shape", {"a"}, "The lengths of the field axes, as a tuple.",
               [](const Registry::Call& call) {
                 Value::List lengths;
                 for (const std::int64_t length : shape_of(call))
                   lengths.emplace_back(static_cast<double>(length));
                 return Value(lengths, ContainerKind::tuple);
               });
  registry.add("np.ndim", {"a"}, "The number of field axes.", [](const Registry::Call& call) {
    return static_cast<double>(shape_of(call).size());
  });
  registry.add("np.size", {"a"}, "The number of points.", [](const Registry::Call& call) {
    return static_cast<double>(element_count(shape_of(call)));
  });
}

}  // namespace pinion::np
