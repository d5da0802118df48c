#include <algorithm>
#include <cmath>
#include <numbers>

#include "core/circuit/building.hpp"
#include "core/operators/registry.hpp"

namespace pinion {
namespace {

using detail::Access;
using ir::Op;
using ir::Variability;

/// The top bits of a Philox key, which keep kinds with equal seeds independent.
enum class Stream : std::uint8_t { uniform, radius, angle };

Field random_field(const Circuit& circuit, const Shape& shape, std::int64_t seed, Stream stream,
                   Variability variability) {
  check_type({shape});
  if (seed < 0 || seed > std::int64_t{1} << 53) {
    reject("a seed must be between 0 and 2**53, but got {}", seed);
  }
  const std::uint64_t kind =
      static_cast<std::uint64_t>(stream) + (variability == Variability::never ? 0 : 4);
  const ir::NodeId node =
      Access::data(circuit)->graph.add({.op = Op::random,
                                        .shape = shape,
                                        .payload = ir::Random{kind << 56 | seed},
                                        .variability = variability});
  return detail::field_of(Access::data(circuit), node);
}

/// The Box-Muller transform.
Field normal_field(const Circuit& circuit, const Shape& shape, std::int64_t seed,
                   Variability variability) {
  const Field radius = random_field(circuit, shape, seed, Stream::radius, variability);
  const Field angle = random_field(circuit, shape, seed, Stream::angle, variability);
  return sqrt(-2 * log(1 - radius)) * cos(2 * std::numbers::pi * angle);
}

Field load_field(const Registry::Call& call) {
  const Value column = call.get<Value>(2);
  std::string name = call.get<std::string>(0);
  if (!column.is_none())
    name += ':' + (column.text() != nullptr ? *column.text() : fmt::to_string(call.get<int>(2)));
  const LoadedArray loaded = call.context().read(name);
  if (loaded.large)
    return detail::field_of(call.context().circuit, *loaded.large, call.get<int>(1));
  Field field = call.context().circuit.field(loaded.values, loaded.is_color ? 1 : call.get<int>(1));
  if (!loaded.is_color || field.shape().size() != 2) return field;
  // A colour field would cut a picture of 16 bits to 8.
  const bool has_8_bits = std::ranges::all_of(loaded.values.to_vector(), [](double level) {
    return std::abs(255 * level - std::round(255 * level)) < 1e-6;
  });
  return has_8_bits ? color_field(field) : field;
}

}  // namespace

Field Circuit::zeros(const Shape& shape, const Shape& tensor) { return full(shape, 0.0, tensor); }

Field Circuit::full(const Shape& shape, const Operand& value, const Shape& tensor) {
  const Field point = detail::as_field(value, data_);
  const FieldType type{shape, tensor.empty() ? point.type().tensor : tensor,
                       detail::is_complex(point) ? Element::complex : Element::real};
  check_type(type);
  if (!detail::broadcasts_to(point.type(), type)) {
    reject("full: cannot fill a {} with a {}; give a number or a 0-D field", to_string(type),
           to_string(point.type()));
  }
  return detail::broadcast(point, type);
}

Field Circuit::field(const Array& values, int tensor_axes) {
  const FieldType type = type_of_array(values.shape(), values.is_complex(), tensor_axes);
  ir::NodeIds planes;
  for (const Array& plane : split_planes(values, type, values.precision())) {
    planes.push_back(plane.size() == 1
                         ? data_->graph.constant(plane[0], ir::field_element, plane.shape())
                         : data_->graph.table(plane.to_vector(), ir::field_element, plane.shape()));
  }
  return Access::field(data_, type, std::move(planes));
}

Field Circuit::coordinates(const Shape& shape, int axis) {
  check_type({shape});
  if (axis < -std::ssize(shape) || axis >= std::ssize(shape)) {
    reject("coordinates: the shape {} has no axis {}; axes count from 0", to_string(shape), axis);
  }
  const ir::Index index = ir::identity_indices(shape)[floor_mod(axis, std::ssize(shape))];
  return detail::field_of(data_, data_->graph.position(Op::coordinate, index, shape));
}

Field Circuit::time(std::optional<std::int64_t> period) {
  if (period && *period < 1) reject("time: the period must be 1 or more, but got {}", *period);
  return detail::field_of(data_, data_->graph.add({.op = Op::time,
                                                   .type = ir::Type::integer,
                                                   .payload = ir::Time{period.value_or(0)},
                                                   .variability = Variability::each_step}));
}

Field Circuit::uniform(const Shape& shape, std::int64_t seed) {
  return random_field(*this, shape, seed, Stream::uniform, Variability::never);
}

Field Circuit::uniform_noise(const Shape& shape, std::int64_t seed) {
  return random_field(*this, shape, seed, Stream::uniform, Variability::each_step);
}

Field Circuit::normal(const Shape& shape, std::int64_t seed) {
  return normal_field(*this, shape, seed, Variability::never);
}

Field Circuit::noise(const Shape& shape, std::int64_t seed) {
  return normal_field(*this, shape, seed, Variability::each_step);
}

void register_sources(Registry& registry) {
  const Parameter tensor{"tensor", Value::List{}};
  const Parameter tensor_axes{"tensor_axes", 0.0};
  registry.begin_family("Sources");
  registry.add("zeros", &Circuit::zeros, {"shape", tensor}, "0 everywhere.");
  registry.add("full", {"shape", "value", tensor},
               "`value` everywhere: a number, a list (a vector at each point) or a 0-D field.",
               [](const Registry::Call& call) {
                 Circuit& circuit = call.context().circuit;
                 const Field point = to_tensor(call.get<Value>(1), circuit);
                 return circuit.full(call.get<Shape>(0), point, call.get<Shape>(2));
               });
  registry.add("field", &Circuit::field, {"nested_list", tensor_axes},
               "A constant field. The innermost `tensor_axes` levels of the list are the tensor.");
  registry.add("load", {"path", tensor_axes, {"column", Value{}}},
               "A constant field from [a file](files.md); the path is relative to the model. "
               "Images are scaled to [0, 1], and a colour one is a colour field. `column`, a name "
               "or a number from 0, picks one of a table.",
               load_field);
  registry.add("coordinates", &Circuit::coordinates, {"shape", "axis"},
               "Each point's position along `axis`, from 0.");
  registry.add("time", &Circuit::time, {{"period", Value{}}},
               "The steps since reset, as a 0-D field; exact up to 2²⁴ in f32. With `period`, that "
               "count modulo `period`, which never drifts.");
  registry.add("uniform", &Circuit::uniform, {"shape", "seed"}, "Fixed random values in [0, 1).");
  registry.add("normal", &Circuit::normal, {"shape", "seed"},
               "Fixed random values, normal with mean 0 and variance 1.");
  registry.add("uniform_noise", &Circuit::uniform_noise, {"shape", "seed"},
               "Random values in [0, 1), fresh at each time.");
  registry.add("noise", &Circuit::noise, {"shape", "seed"},
               "Normal random values, fresh at each time.");
}

}  // namespace pinion
