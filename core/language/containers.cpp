// Indexing, and going through lists, dicts and ranges.
#include "core/language/operations.hpp"
#include "core/numpy/table.hpp"
#include "core/support/range.hpp"

namespace pinion::language {
namespace {

std::size_t place_in(const Value& list, std::int64_t length, const Value& key) {
  if (key.list() != nullptr)
    reject(
        "a list takes one index at a time; write xs[i][j], or make it an array with np.array(xs)");
  const std::int64_t position = to_integer(key);
  if (position < -length || position >= length)
    reject("index {} is outside {}; indices count from 0", position, list.describe());
  return floor_mod(position, length);
}

/// Returns a 0-D field as an integer, and makes the circuit refuse a param that is none.
Field whole_number(const Value& value, Circuit& circuit) {
  const Field given = to_field(value, circuit);
  detail::expect(given.type() == FieldType{} && detail::dtype_of(given).kind != detail::Dtype::real,
                 "range", "whole numbers (int(x) makes one)", given);
  ir::Graph& graph = detail::graph_of(given);
  if (!is_whole(detail::dtype_of(given)) &&
      graph[detail::planes_of(given)[0]].variability == ir::Variability::on_request)
    circuit.require(floor(given) == given,
                    graph.current_debug_info().place + ": range needs whole numbers");
  return is_whole(detail::dtype_of(given)) ? given : np::astype(given, np::Type::integer);
}

}  // namespace

Value index(const Value& subject, const Value& key, Circuit& circuit) {
  if (subject.array() != nullptr) {
    Value part = np::indexed(subject, np::to_indices(key, circuit));
    inherit_numpy(part, subject);
    return part;
  }
  if (subject.is(ContainerKind::module) && subject.container()->name == "np.s_") return key;
  if (subject.is(ContainerKind::dict)) {
    if (const Value* item = subject.container()->find(key)) return *item;
    std::vector<std::string> keys;
    for (const Value& known : subject.container()->keys)
      keys.push_back(known.text() != nullptr ? *known.text() : known.literal());
    reject("the dict has no key {}{}", key.literal(),
           suggestion(key.text() != nullptr ? *key.text() : key.literal(), keys));
  }
  if (subject.list() == nullptr)
    reject("only a list, a dict or a field can be indexed, not {}", subject.describe());
  const Value::List& items = *subject.list();
  if (const Range* range = key.slice() != nullptr ? std::get_if<Range>(key.slice()) : nullptr) {
    const Progression kept = resolve(*range, std::ssize(items));
    Value::List part;
    for (std::int64_t i = 0; i < kept.count; ++i) part.push_back(items[kept.first + i * kept.step]);
    return {std::move(part),
            subject.is(ContainerKind::tuple) ? ContainerKind::tuple : ContainerKind::list};
  }
  const Value known = at_build_time(key);
  const auto is_number = [](const Value& item) {
    return item.number() != nullptr || item.complex() != nullptr;
  };
  if (known.field() == nullptr || !known.field()->shape().empty() ||
      !std::ranges::all_of(items, is_number))
    return items[place_in(subject, std::ssize(items), known)];
  return np::get(to_field(subject, circuit), {*known.field()});
}

void set_item(const Value& container, const Value& key, const Value& item, Journal& journal) {
  if (container.is(ContainerKind::dict)) return journal.change(container).insert(key, item);
  if (!container.is(ContainerKind::list) || key.slice() != nullptr)
    reject("only an array, a dict or one item of a list can be assigned to, but this is {}",
           container.list() != nullptr
               ? (key.slice() != nullptr ? "a slice of a list" : "a tuple or a range")
               : container.describe());
  const std::size_t place = place_in(container, std::ssize(*container.list()), key);
  journal.change(container).replace(place, item);
}

Value iterated(const Value& value, std::string_view user) {
  if (value.list() != nullptr) return value;
  if (value.is(ContainerKind::dict)) return value.container()->keys;
  if (value.field() == nullptr || value.field()->shape().empty())
    reject("{} needs a list, such as range(4), but got {}", user, value.describe());
  return np::to_items(value);
}

Value dict_of(const Value::List& entries) {
  Value dict({}, ContainerKind::dict);
  for (const Value& entry : entries) {
    if (to_list(entry).size() != 2)
      reject("a dict is made of pairs of a key and a value, but got {}", entry.describe());
    dict.container()->insert(entry.list()->front(), entry.list()->back());
  }
  return dict;
}

std::tuple<Value, Value, std::int64_t> range_of(const Arguments& arguments, Circuit& circuit) {
  const auto given = bind_arguments("range", {"start", "stop", "step"}, 1, arguments);
  const Value first = given[1] != nullptr ? at_build_time(*given[0]) : 0.0;
  const Value stop = at_build_time(*given[given[1] != nullptr ? 1 : 0]);
  const std::int64_t step = given[2] != nullptr ? to_integer(*given[2]) : 1;
  if (step == 0 || (first.field() == nullptr && stop.field() == nullptr)) {
    const Progression all =
        step == 0 ? progression(0, 0, 0) : progression(to_integer(first), to_integer(stop), step);
    return {static_cast<double>(all.first), static_cast<double>(all.count), all.step};
  }
  const auto whole = [&](const Value& end) {
    return end.field() != nullptr ? Value(whole_number(end, circuit))
                                  : static_cast<double>(to_integer(end));
  };
  const Field length = *binary("-", whole(stop), whole(first), circuit).field();
  return {whole(first), step == 1 ? length : ceil(length / step), step};
}

}  // namespace pinion::language
