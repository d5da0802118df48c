#include "core/language/builtins.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>

#include "core/language/operations.hpp"
#include "core/support/range.hpp"

namespace pinion::language {
namespace {

Value numbers(const Shape& integers) {
  Value::List items;
  for (std::int64_t integer : integers) items.emplace_back(static_cast<double>(integer));
  return items;
}

const Value& only_argument(std::string_view function, const Arguments& arguments) {
  return *bind_arguments(std::string(function), {"x"}, 1, arguments)[0];
}

Value range(const Arguments& arguments) {
  const auto given = bind_arguments("range", {"start", "stop", "step"}, 1, arguments);
  const std::int64_t first = to_integer(*given[0]);
  const std::int64_t step = given[2] != nullptr ? to_integer(*given[2]) : 1;
  const Progression all = given[1] != nullptr ? progression(first, to_integer(*given[1]), step)
                                              : progression(0, first, step);
  check_list_length(static_cast<double>(all.count));
  Shape integers;
  for (std::int64_t i = 0; i < all.count; ++i) integers.push_back(all.first + i * all.step);
  return {*numbers(integers).list(), true};
}

Value len(const Arguments& arguments) {
  const Value& x = only_argument("len", arguments);
  if (x.text() != nullptr) return static_cast<double>(x.text()->size());
  if (x.field() != nullptr && !x.field()->shape().empty())
    return static_cast<double>(x.field()->shape()[0]);
  return static_cast<double>(to_list(x).size());
}

Value shape(const Arguments& arguments) {
  const Value& x = only_argument("shape", arguments);
  return numbers(x.field() != nullptr ? x.field()->shape() : to_array(x).shape());
}

Value sum(const Arguments& arguments, Circuit& circuit) {
  const auto given = bind_arguments("sum", {"items", "start"}, 1, arguments);
  if (given[0]->field() != nullptr) {
    reject("sum adds the items of a list; for the points of a field, use field_reduce_sum");
  }
  std::optional<Value> total;
  if (given[1] != nullptr) total = *given[1];
  for (const Value& item : to_list(*given[0]))
    total = total ? binary("+", *total, item, circuit) : item;
  return total.value_or(0.0);
}

Value zip(const Arguments& arguments) {
  if (!arguments.keywords.empty()) reject("zip takes no keyword arguments");
  std::size_t length = arguments.positional.empty() ? 0 : std::numeric_limits<std::size_t>::max();
  for (const Value& list : arguments.positional) length = std::min(length, to_list(list).size());
  Value::List rows;
  for (std::size_t i = 0; i < length; ++i) {
    Value::List row;
    for (const Value& list : arguments.positional) row.push_back(to_list(list)[i]);
    rows.emplace_back(std::move(row));
  }
  return rows;
}

Value enumerate(const Arguments& arguments) {
  const Value& items = only_argument("enumerate", arguments);
  const Value count = static_cast<double>(to_list(items).size());
  return zip({.positional = {range({.positional = {count}}), items}});
}

/// Extends a binary operator to Python's `max(list)` and `max(a, b, c)`.
Function variadic(const Function& pair) {
  return {pair.name, [pair](const Arguments& arguments) {
            const Value::List& given = arguments.positional;
            if (given.size() == 2 || given.empty() || !arguments.keywords.empty())
              return pair.call(arguments);
            if (given.size() == 1 && given[0].field() != nullptr) {
              reject("{0} compares two values; for the points of a field, use field_reduce_{0}",
                     pair.name);
            }
            const Value::List& items = given.size() == 1 ? to_list(given[0]) : given;
            if (items.empty()) reject("{} needs at least one item", pair.name);
            Value best = items[0];
            for (std::size_t i = 1; i < items.size(); ++i)
              best = pair.call({.positional = {best, items[i]}});
            return best;
          }};
}

}  // namespace

std::map<std::string, Value> builtins(const CallContext& context) {
  std::map<std::string, Value> names{
      {"pi", std::numbers::pi},
      {"inf", std::numeric_limits<double>::infinity()},
      {"nan", std::numeric_limits<double>::quiet_NaN()},
      {"True", 1.0},
      {"False", 0.0},
      {"None", {}},
  };
  const auto define = [&](const Function& function) { names[function.name] = function; };
  for (const Registry::Entry& entry : Registry::standard().entries()) {
    define(
        {entry.info.name, [&](const Arguments& arguments) { return entry(arguments, context); }});
  }
  define(variadic(*names["max"].function()));
  define(variadic(*names["min"].function()));
  define({"range", range});
  define({"len", len, false});
  define({"shape", shape});
  define({"sum", [&](const Arguments& arguments) { return sum(arguments, context.circuit); }});
  define({"zip", zip});
  define({"enumerate", enumerate});
  define({"int", [](const Arguments& arguments) -> Value {
            return std::trunc(to_number(only_argument("int", arguments)));
          }});
  return names;
}

}  // namespace pinion::language
