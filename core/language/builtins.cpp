#include "core/language/builtins.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>
#include <numeric>

#include "core/circuit/building.hpp"
#include "core/language/attributes.hpp"
#include "core/language/formatting.hpp"
#include "core/language/operations.hpp"

namespace pinion::language {
namespace {

Value numbers(const Shape& integers, ContainerKind kind) {
  Value::List items;
  for (std::int64_t integer : integers) items.emplace_back(static_cast<double>(integer));
  return {std::move(items), kind};
}

const Value& only_argument(std::string_view function, const Arguments& arguments) {
  return *bind_arguments(std::string(function), {"x"}, 1, arguments)[0];
}

Value range(const Arguments& arguments, Circuit& circuit) {
  const auto [first, count, step] = range_of(arguments, circuit);
  if (count.number() == nullptr)
    reject("a range that depends on the run can stand only directly after 'for ... in'");
  check_list_length(*count.number());
  Shape integers(to_integer(count));
  std::ranges::generate(integers, [next = to_integer(first), step = step]() mutable {
    return std::exchange(next, next + step);
  });
  return numbers(integers, ContainerKind::range);
}

Value len(const Arguments& arguments) {
  const Value& x = only_argument("len", arguments);
  if (x.text() != nullptr) return static_cast<double>(x.text()->size());
  if (x.field() != nullptr && !x.field()->shape().empty())
    return static_cast<double>(x.field()->shape()[0]);
  return static_cast<double>(
      (x.is(ContainerKind::dict) ? x.container()->items : to_list(x)).size());
}

Value shape(const Arguments& arguments) {
  const Value& x = only_argument("shape", arguments);
  return numbers(x.field() != nullptr ? x.field()->shape() : to_array(x).shape(),
                 ContainerKind::tuple);
}

Value sum(const Arguments& arguments, Circuit& circuit) {
  const auto given = bind_arguments("sum", {"items", "start"}, 1, arguments);
  if (given[0]->field() != nullptr) {
    reject(
        "sum adds the items of a list; for the points of a field, use np.sum or field_reduce_sum");
  }
  std::optional<Value> total;
  if (given[1] != nullptr) total = *given[1];
  for (const Value& item : to_list(*given[0])) {
    // Python's sum starts from the integer 0, and so counts masks.
    if (!total && item.field() != nullptr &&
        detail::dtype_of(*item.field()).kind == Value::Kind::boolean)
      total = 0.0;
    total = total ? binary("+", *total, item, circuit) : item;
  }
  return total.value_or(0.0);
}

Value zip(const Arguments& arguments) {
  if (!arguments.keywords.empty()) reject("zip takes no keyword arguments");
  Value::List lists;
  std::size_t length = arguments.positional.empty() ? 0 : std::numeric_limits<std::size_t>::max();
  for (const Value& given : arguments.positional)
    length = std::min(length, lists.emplace_back(iterated(given, "zip")).list()->size());
  Value::List rows;
  for (std::size_t i = 0; i < length; ++i) {
    Value::List row;
    for (const Value& list : lists) row.push_back((*list.list())[i]);
    rows.emplace_back(std::move(row), ContainerKind::tuple);
  }
  return rows;
}

Value enumerate(const Arguments& arguments) {
  const auto given = bind_arguments("enumerate", {"x", "start"}, 1, arguments);
  const Value items = iterated(*given[0], "enumerate");
  Shape counts(items.list()->size());
  std::iota(counts.begin(), counts.end(), given[1] != nullptr ? to_integer(*given[1]) : 0);
  return zip({.positional = {numbers(counts, ContainerKind::list), items}});
}

Value reversed(const Arguments& arguments) {
  const Value items = iterated(only_argument("reversed", arguments), "reversed");
  return {{items.list()->rbegin(), items.list()->rend()},
          items.is(ContainerKind::range) ? ContainerKind::range : ContainerKind::list};
}

/// Returns `list` or `tuple`.
Function sequence_maker(const std::string& name, ContainerKind kind) {
  return {name, [=](const Arguments& arguments) -> Value {
            const Value* given = bind_arguments(name, {"items"}, 0, arguments)[0];
            return {given != nullptr ? *iterated(*given, name).list() : Value::List{}, kind};
          }};
}

Value dict(const Arguments& arguments) {
  const Value* given = bind_arguments("dict", {"pairs"}, 0, {arguments.positional})[0];
  Value made = dict_of(given != nullptr ? to_list(*given) : Value::List{});
  for (std::size_t k = 0; k < arguments.keywords.size(); ++k)
    made.container()->insert(arguments.keywords[k], arguments.keyword_values[k]);
  return made;
}

/// Returns `int` or `float`, which also take a 0-D field.
Function number_maker(const std::string& name, np::Type type) {
  return {name, [=](const Arguments& arguments) -> Value {
            const Value x = at_build_time(only_argument(name, arguments));
            if (x.text() != nullptr)
              reject("{} takes no string; write the number itself, or inf or nan", name);
            if (x.field() != nullptr && x.field()->type() == FieldType{})
              return np::astype(*x.field(), type);
            if (x.field() != nullptr || x.list() != nullptr)
              reject("{0} takes one number, but got {1}; for an array, use .astype({0})", name,
                     only_argument(name, arguments).describe());
            return type == np::Type::real ? Value::real(to_number(x))
                                          : Value(std::trunc(to_number(x)));
          }};
}

Value print(const Arguments& arguments, Journal& journal) {
  const auto given = bind_arguments("print", {"sep", "end"}, 0,
                                    {{}, arguments.keywords, arguments.keyword_values});
  std::vector<std::string> texts;
  for (const Value& value : arguments.positional) texts.push_back(format_value(value));
  journal.print(fmt::format("{}{}",
                            fmt::join(texts, given[0] != nullptr ? to_text(*given[0]) : " "),
                            given[1] != nullptr ? to_text(*given[1]) : "\n"));
  return {};
}

/// Extends a binary operator to Python's `max(list)` and `max(a, b, c)`.
Function variadic(const Function& pair) {
  return {
      pair.name, [pair](const Arguments& arguments) {
        const Value::List& given = arguments.positional;
        if (given.size() == 2 || given.empty() || !arguments.keywords.empty())
          return pair.call(arguments);
        if (given.size() == 1 && given[0].field() != nullptr) {
          reject(
              "{0} compares two values; for the points of a field, use np.{0} or field_reduce_{0}",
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

std::map<std::string, Value> builtins(const CallContext& context, Journal& journal) {
  std::map<std::string, Value> names{
      {"pi", std::numbers::pi},
      {"inf", std::numeric_limits<double>::infinity()},
      {"nan", std::numeric_limits<double>::quiet_NaN()},
      {"True", Value::truth(true)},
      {"False", Value::truth(false)},
      {"np", numpy_module(context.circuit, journal)},
      {"None", {}},
  };
  const auto define = [&](const Function& function) { names[function.name] = function; };
  for (const Registry::Entry& entry : Registry::standard().entries()) {
    define(
        {entry.info.name, [&](const Arguments& arguments) { return entry(arguments, context); }});
  }
  define(variadic(*names["max"].function()));
  define(variadic(*names["min"].function()));
  define({"range", [&](const Arguments& arguments) { return range(arguments, context.circuit); }});
  define({"len", len, false});
  define({"shape", shape});
  define({"sum", [&](const Arguments& arguments) { return sum(arguments, context.circuit); }});
  define({"zip", zip});
  define({"enumerate", enumerate});
  define({"reversed", reversed});
  define(sequence_maker("list", ContainerKind::list));
  define(sequence_maker("tuple", ContainerKind::tuple));
  define({"dict", dict});
  define(number_maker("int", np::Type::integer));
  define(number_maker("float", np::Type::real));
  define({"bool",
          [](const Arguments& arguments) { return truth_of(only_argument("bool", arguments)); }});
  define({"str", [](const Arguments& arguments) {
            return format_value(only_argument("str", arguments));
          }});
  define({"print", [&](const Arguments& arguments) { return print(arguments, journal); }});
  return names;
}

}  // namespace pinion::language
