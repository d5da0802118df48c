// Converts the values of the model language to the types that operators take.

#include <algorithm>
#include <cmath>
#include <ranges>

#include "core/circuit/building.hpp"
#include "core/circuit/value.hpp"

namespace pinion {
namespace {

[[noreturn]] void expected(std::string_view wanted, const Value& value) {
  reject("expected {}, but got {}", wanted, value.describe());
}

/// The lengths of a list, of its first item, and so on.
Shape nested_shape(const Value& value) {
  Shape shape;
  for (const Value* first = &value; first->list() != nullptr; first = first->list()->data()) {
    if (first->list()->empty()) expected("a list of numbers", *first);
    shape.push_back(std::ssize(*first->list()));
  }
  return shape;
}

/// Visits the innermost items of nested lists, in C order.
void for_each_item(const Value& value, const Shape& shape, std::size_t axis,
                   const std::function<void(const Value&)>& visit) {
  if (axis == shape.size()) return visit(value);
  if (value.list() == nullptr || std::ssize(*value.list()) != shape[axis]) {
    reject("the rows of a nested list must be equally long: expected a list of {}, but got {}",
           shape[axis], value.describe());
  }
  for (const Value& item : *value.list()) for_each_item(item, shape, axis + 1, visit);
}

/// A small grid, such as a filter, in which some items are 0-D fields.
Field grid_of_items(const Value& value, Circuit& circuit) {
  const Shape shape = nested_shape(value);
  Field place = circuit.zeros(shape);
  for (int axis = 0; axis < std::ssize(shape); ++axis) {
    place = place * static_cast<double>(shape[axis]) + circuit.coordinates(shape, axis);
  }
  Field grid = circuit.zeros(shape);
  double count = 0;
  for_each_item(value, shape, 0, [&](const Value& item) {
    if (item.field() != nullptr && !item.field()->shape().empty()) {
      reject(
          "expected one field, but got a list of them; join them with np.stack([...]) or "
          "vector_field([...])");
    }
    grid = where(place == count++, to_field(item, circuit), grid);
  });
  return grid;
}

Value::Kind widest_kind(const Value& value) {
  if (value.list() == nullptr) return value.kind();
  Value::Kind widest = Value::Kind::boolean;
  for (const Value& item : *value.list()) widest = std::max(widest, widest_kind(item));
  return widest;
}

Border named_border(const std::string& name, bool is_for_filter) {
  try {
    return Border::named(name);
  } catch (const InputError&) {
    if (is_for_filter) throw;
    reject("unknown border '{}'{}", name,
           suggestion(name, {"zero", "clamp", "cyclic", "reflect", "mirror"}));
  }
}

Border single_border(const Value& value, bool is_for_filter) {
  if (value.border() != nullptr) return *value.border();
  if (value.text() != nullptr) return named_border(*value.text(), is_for_filter);
  if (value.number() != nullptr) return *value.number();
  if (value.field() != nullptr) return *value.field();
  expected(
      R"(a border ("zero", "clamp", "cyclic", "reflect", the value outside, or one like dirichlet(0)))",
      value);
}

}  // namespace

Value at_build_time(const Value& value, std::int64_t max_work) {
  constexpr std::int64_t max_numbers = 4096;
  const Field* field = value.field();
  if (field == nullptr || element_count(field->type().array_shape()) > max_numbers) return value;
  const std::optional<Array> known = detail::known_values(*field, max_work);
  if (!known) return value;
  const Value::Kind kind = detail::dtype_of(*field).kind;
  Value::List level;
  for (std::size_t i = 0; i < known->size(); ++i) {
    if (known->is_complex()) {
      level.emplace_back(known->complex_at(i));
    } else {
      level.push_back(kind == Value::Kind::unspecified ? Value((*known)[i])
                                                       : Value((*known)[i], kind));
    }
  }
  for (const std::int64_t length : known->shape() | std::views::reverse) {
    Value::List rows;
    for (auto first = level.begin(); first != level.end(); first += length)
      rows.emplace_back(Value::List(first, first + length));
    level = std::move(rows);
  }
  return level[0];
}

double to_number(const Value& value) {
  const Value known = at_build_time(value);
  if (known.number() == nullptr) expected("a number known at build time", known);
  return *known.number();
}

std::int64_t to_integer(const Value& value) {
  const Value known = at_build_time(value);
  const double* number = known.number();
  if (number == nullptr) expected("a whole number known at build time", known);
  if (*number != std::floor(*number)) expected("a whole number", known);
  if (std::abs(*number) > 0x1p53) expected("a whole number of at most 2**53", known);
  return static_cast<std::int64_t>(*number);
}

const std::string& to_text(const Value& value) {
  if (value.text() == nullptr) expected("a string", value);
  return *value.text();
}

const Value::List& to_list(const Value& value) {
  if (value.list() == nullptr) expected("a list", value);
  return *value.list();
}

Shape to_shape(const Value& value) {
  const Value known = at_build_time(value);
  if (known.number() != nullptr) return {to_integer(known)};
  if (known.list() == nullptr) expected("a list of whole numbers, such as [64, 64]", known);
  Shape shape;
  for (const Value& item : *known.list()) shape.push_back(to_integer(item));
  return shape;
}

Array to_array(const Value& value) {
  const Shape shape = nested_shape(value);
  std::vector<Value::Complex> numbers;
  bool is_complex = false;
  for_each_item(value, shape, 0, [&](const Value& item) {
    is_complex = is_complex || item.complex() != nullptr;
    numbers.push_back(item.complex() != nullptr ? *item.complex() : to_number(item));
  });
  if (is_complex) return Array::from_complex(shape, numbers);
  std::vector<double> reals(numbers.size());
  std::ranges::transform(numbers, reals.begin(), [](Value::Complex z) { return z.real(); });
  return {shape, std::move(reals)};
}

Field to_field(const Value& value, Circuit& circuit) {
  if (value.field() != nullptr) return *value.field();
  if (value.number() == nullptr && value.complex() == nullptr && value.list() == nullptr) {
    expected("a field, a number or a list of numbers", value);
  }
  if (!value.is_build_time()) return grid_of_items(value, circuit);
  return detail::with_dtype(circuit.field(to_array(value)), {widest_kind(value)});
}

Field to_grid(const Value& value, Circuit& circuit) {
  if (value.list() == nullptr || value.is_build_time()) return to_field(value, circuit);
  std::vector<Field> items;
  for (const Value& item : *value.list()) items.push_back(to_grid(item, circuit));
  return np::stack(items);
}

Field to_field_beside(const Value& value, const FieldType& other, Circuit& circuit) {
  const Shape shape = nested_shape(value);
  if (shape.empty() || shape.size() > 2 || (shape == other.shape && shape != other.tensor))
    return to_field(value, circuit);
  return to_tensor(value, circuit);
}

Field to_tensor(const Value& value, Circuit& circuit) {
  const Shape shape = nested_shape(value);
  if (shape.empty() || shape.size() > 2) return to_field(value, circuit);
  if (value.is_build_time()) return circuit.field(to_array(value), static_cast<int>(shape.size()));
  std::vector<Operand> items;
  for (const Value& item : *value.list()) items.emplace_back(to_tensor(item, circuit));
  return shape.size() == 1 ? vector_field(items) : matrix_field(items);
}

std::vector<Range> to_ranges(const Value& value) {
  const Value::List& given = to_list(value);
  std::vector<Range> ranges;
  for (const Value& axis :
       !given.empty() && given[0].list() == nullptr ? Value::List{value} : given) {
    const Shape numbers = to_shape(axis);
    if (axis.is(ContainerKind::range) && !numbers.empty()) {
      ranges.push_back(
          {numbers[0], numbers.back() + 1, numbers.size() > 1 ? numbers[1] - numbers[0] : 1});
      continue;
    }
    if (numbers.size() != 2 && numbers.size() != 3)
      expected("[start, stop] or [start, stop, step]", axis);
    ranges.push_back({numbers[0], numbers[1], numbers.size() == 3 ? numbers[2] : 1});
  }
  return ranges;
}

std::vector<Margins> to_margins(const Value& value) {
  const auto pair = [](const Value& axis) {
    const Shape widths = to_shape(axis);
    if (widths.empty() || widths.size() > 2) expected("a width, or [before, after]", axis);
    return Margins{widths.front(), widths.back()};
  };
  const Value::List* axes = value.list();
  if (axes == nullptr || (axes->size() <= 2 && std::ranges::none_of(*axes, &Value::list)))
    return {pair(value)};
  std::vector<Margins> margins(axes->size());
  std::ranges::transform(*axes, margins.begin(), pair);
  return margins;
}

Border to_border(const Value& value, bool is_for_filter) {
  const auto single = [&](const Value& one) { return single_border(one, is_for_filter); };
  if (value.list() == nullptr) return single(value);
  std::vector<Border> axes;
  for (const Value& axis : *value.list()) {
    const Value::List* ends = axis.list();
    if (ends != nullptr && ends->size() != 2) expected("a pair of borders for two ends", axis);
    axes.push_back(ends == nullptr ? single(axis)
                                   : Border::ends(single(ends->front()), single(ends->back())));
  }
  return Border::axes(axes);
}

std::vector<const Value*> bind_arguments(const std::string& function,
                                         const std::vector<std::string>& parameters,
                                         std::size_t required, const Arguments& arguments) {
  const auto usage = [&] { return fmt::format("{}({})", function, fmt::join(parameters, ", ")); };
  if (arguments.positional.size() > parameters.size()) {
    reject("{} takes at most {}, but got {}", usage(), counted(std::ssize(parameters), "argument"),
           arguments.positional.size());
  }
  std::vector<const Value*> bound(parameters.size());
  for (std::size_t i = 0; i < arguments.positional.size(); ++i) bound[i] = &arguments.positional[i];
  for (std::size_t i = 0; i < arguments.keywords.size(); ++i) {
    const std::string& keyword = arguments.keywords[i];
    const auto found = std::ranges::find(parameters, keyword);
    if (found == parameters.end()) {
      reject("{} has no argument '{}'{}", usage(), keyword, suggestion(keyword, parameters));
    }
    const Value*& slot = bound[found - parameters.begin()];
    if (slot != nullptr) reject("{} got '{}' twice", usage(), keyword);
    slot = &arguments.keyword_values[i];
  }
  for (std::size_t i = 0; i < required; ++i) {
    if (bound[i] == nullptr) reject("{} needs the argument '{}'", usage(), parameters[i]);
  }
  return bound;
}

}  // namespace pinion
