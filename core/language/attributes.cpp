#include "core/language/attributes.hpp"

#include <cmath>
#include <numbers>

#include "core/language/operations.hpp"
#include "core/numpy/table.hpp"

namespace pinion::language {
namespace {

Value as_numpy(const Value& value) {
  // An older array, as `np.asarray` may return, keeps its rules.
  if (ArrayRef* array = value.array();
      array != nullptr && (array->is_view() || array->memory()->epoch == 0))
    array->follow_numpy();
  if (value.list() != nullptr) std::ranges::for_each(*value.list(), as_numpy);
  return value;
}

/// Calls one of NumPy's functions. With `out=`, the result is assigned into that array.
Value call_numpy(const Registry::Entry& entry, Arguments arguments, Circuit& circuit,
                 Journal& journal) {
  Value out;
  if (const auto place = std::ranges::find(arguments.keywords, "out") - arguments.keywords.begin();
      place < std::ssize(arguments.keywords)) {
    out = arguments.keyword_values[place];
    arguments.keywords.erase(arguments.keywords.begin() + place);
    arguments.keyword_values.erase(arguments.keyword_values.begin() + place);
  }
  Value result = as_numpy(entry(arguments, {circuit}));
  if (out.is_none()) return result;
  if (out.array() == nullptr)
    reject("{}: out must be an array, but got {}", entry.info.name, out.describe());
  const Field field = to_field(result, circuit);
  np::expect_same_kind(*out.field(), field);
  journal.store(*out.array(), np::assign(*out.field(), {np::ellipsis}, field));
  return out;
}

Value converted_to(np::Type type, const Value& value, Circuit& circuit) {
  const Value result = as_numpy(np::astype(to_grid(value, circuit), type));
  return value.number() != nullptr || value.complex() != nullptr ? at_build_time(result) : result;
}

constexpr const char* for_deposits = "; scatter(values, positions, shape) adds values into cells";

/// Returns a type such as `np.float64`, which converts when it is called.
Value type_function(const std::string& name, Circuit& circuit) {
  return Function{"np." + name, [name, &circuit](const Arguments& arguments) {
                    return converted_to(np::to_type(name),
                                        *bind_arguments("np." + name, {"x"}, 1, arguments)[0],
                                        circuit);
                  }};
}

Value module_named(const std::string& name) {
  Value module({}, ContainerKind::module);
  module.container()->name = name;
  return module;
}

Value member_of(const Container& module, const std::string& name) {
  if (const Value* member = module.find(name)) return *member;
  std::vector<std::string> names;
  for (const Value& key : module.keys) names.push_back(*key.text());
  const std::optional<std::string> similar = nearest(name, names);
  std::string advice = "; `pinion ops` lists the functions that it has";
  // Many of NumPy's own names differ by a letter or two, so only the case or one slip is corrected.
  if (similar && std::ranges::is_permutation(lowercase(name), lowercase(*similar)))
    advice = fmt::format("; did you mean {}.{}?", module.name, *similar);
  const std::map<std::string, const char*> instead{
      {"random",
       "; use uniform or normal for fixed values, and uniform_noise or noise for fresh ones at "
       "each step"},
      {"float16", "; to store a field in 16 bits, write storage(u, \"f16\")"},
      {"trapz", "; use np.trapezoid"},
      {"load", "; use load"},
      {"loadtxt", "; use load"},
      {"convolve", "; use convolve, which takes a border"},
      {"mgrid", "; use np.indices or np.meshgrid"},
      {"ogrid", "; use np.meshgrid with sparse=True"},
      {"append", "; use np.concatenate"},
      {"bincount", for_deposits},
      {"histogram", for_deposits}};
  if (instead.contains(name)) advice = instead.at(name);
  reject("Pinion has no {}.{}{}", module.name, name, advice);
}

using Method = std::function<Value(const Arguments&)>;

Value as_method(const std::map<std::string, Method>& methods, const std::string& name,
                std::string_view owner, std::vector<std::string> others = {}) {
  if (methods.contains(name)) return Function{name, methods.at(name), false};
  for (const auto& entry : methods) others.push_back(entry.first);
  std::ranges::sort(others);
  reject("{} has no attribute '{}' in Pinion; it has {}", owner, name, fmt::join(others, ", "));
}

Value array_attribute(const Value& subject, const std::string& name, Circuit& circuit,
                      Journal& journal) {
  const auto numpy = [subject, &circuit, &journal](const std::string& function,
                                                   Arguments arguments) {
    arguments.positional.insert(arguments.positional.begin(), subject);
    return call_numpy(*np::table().find("np." + function), std::move(arguments), circuit, journal);
  };
  const std::vector<std::string> properties{"shape", "ndim", "size", "real", "imag", "T", "dtype"};
  if (name == "dtype") {
    const Field x = to_field(subject, circuit);
    const Value::Kind kind =
        detail::dtype_of(x).is_fixed ? detail::dtype_of(x).kind : Value::Kind::real;
    if (detail::is_complex(x)) return type_function("complex128", circuit);
    return type_function(kind == Value::Kind::boolean
                             ? "bool"
                             : (kind == Value::Kind::integer ? "int64" : "float64"),
                         circuit);
  }
  if (std::ranges::count(properties, name) > 0) return numpy(name == "T" ? "transpose" : name, {});

  std::map<std::string, Method> methods;
  for (const char* function :
       {"all",    "any",     "argmax", "argmin", "conj",     "conjugate", "copy",  "cumprod",
        "cumsum", "dot",     "max",    "mean",   "min",      "prod",      "ravel", "repeat",
        "round",  "squeeze", "std",    "sum",    "swapaxes", "take",      "var"})
    methods[function] = std::bind_front(numpy, function);
  // These two take their numbers one by one, or as a list.
  for (const char* function : {"reshape", "transpose"}) {
    methods[function] = [=](Arguments arguments) {
      if (arguments.positional.size() > 1) arguments.positional = {Value(arguments.positional)};
      return numpy(function, std::move(arguments));
    };
  }
  methods["clip"] = [=](Arguments arguments) {
    for (std::string& keyword : arguments.keywords) {
      if (keyword == "min" || keyword == "max") keyword.insert(0, "a_");
    }
    return numpy("clip", std::move(arguments));
  };
  methods["flatten"] = [=](const Arguments& arguments) {
    return as_numpy(*numpy("ravel", arguments).field());
  };
  methods["astype"] = [subject, &circuit](const Arguments& arguments) {
    return converted_to(np::to_type(*bind_arguments("astype", {"dtype"}, 1, arguments)[0]), subject,
                        circuit);
  };
  methods["fill"] = [subject, &circuit, &journal](const Arguments& arguments) {
    const Field value = to_field(*bind_arguments("fill", {"value"}, 1, arguments)[0], circuit);
    if (subject.array() == nullptr || !value.shape().empty())
      reject("fill: fills an array with one number");
    journal.store(*subject.array(), np::assign(*subject.field(), {np::ellipsis}, value));
    return Value();
  };
  return as_method(methods, name, "an array", properties);
}

Value list_attribute(const Value& list, const std::string& name, Journal& journal) {
  const auto extend = [list, &journal](const Value::List& items) {
    if (!list.is(ContainerKind::list))
      reject("a tuple or a range cannot be changed; make a list of it with list(...)");
    check_list_length(static_cast<double>(list.list()->size() + items.size()));
    for (const Value& item : items) journal.change(list).append(journal.stamp(item));
    return Value();
  };
  return as_method(
      {{"append",
        [=](const Arguments& arguments) {
          return extend({*bind_arguments("append", {"item"}, 1, arguments)[0]});
        }},
       {"extend",
        [=](const Arguments& arguments) {
          return extend(Value::List(
              *iterated(*bind_arguments("extend", {"items"}, 1, arguments)[0], "extend").list()));
        }},
       {"copy", [=](const Arguments& /*arguments*/) { return Value(*list.list()); }}},
      name, "a list");
}

Value dict_attribute(const Value& dict, const std::string& name) {
  const auto entries = [dict](const Arguments& /*arguments*/) {
    Value::List pairs;
    for (const Value& key : dict.container()->keys)
      pairs.emplace_back(Value::List{key, dict.container()->items[pairs.size()]},
                         ContainerKind::tuple);
    return Value(pairs);
  };
  const auto get = [dict](const Arguments& arguments) {
    const auto given = bind_arguments("get", {"key", "default"}, 1, arguments);
    const Value* item = dict.container()->find(*given[0]);
    return item != nullptr ? *item : (given[1] != nullptr ? *given[1] : Value());
  };
  return as_method(
      {{"keys", [=](const Arguments& /*arguments*/) { return Value(dict.container()->keys); }},
       {"values", [=](const Arguments& /*arguments*/) { return Value(dict.container()->items); }},
       {"copy", [=](const Arguments& arguments) { return dict_of(*entries(arguments).list()); }},
       {"items", entries},
       {"get", get}},
      name, "a dict");
}

}  // namespace

Value numpy_module(Circuit& circuit, Journal& journal) {
  Value np = module_named("np");
  Container& top = *np.container();
  for (const Registry::Entry& entry : np::table().entries()) {
    const std::string& name = entry.info.name;
    const std::size_t dot = name.rfind('.');
    const std::string module = name.substr(3, dot > 3 ? dot - 3 : 0);
    if (!module.empty() && top.find(module) == nullptr)
      top.insert(module, module_named("np." + module));
    (module.empty() ? top : *top.find(module)->container())
        .insert(name.substr(dot + 1), Function{name, [&](const Arguments& arguments) {
                                                 return call_numpy(entry, arguments, circuit,
                                                                   journal);
                                               }});
  }
  for (const std::string name :
       {"bool", "bool_", "int32", "int64", "float32", "float64", "complex64", "complex128"}) {
    top.insert(name, type_function(name, circuit));
  }
  const std::map<std::string, Value> constants{
      {"pi", std::numbers::pi}, {"e", std::numbers::e},       {"inf", INFINITY}, {"nan", NAN},
      {"newaxis", {}},          {"s_", module_named("np.s_")}};
  for (const auto& [name, value] : constants) top.insert(name, value);
  return np;
}

Value attribute(const Value& subject, const std::string& name, Circuit& circuit, Journal& journal) {
  if (subject.is(ContainerKind::module)) return member_of(*subject.container(), name);
  if (subject.is(ContainerKind::dict)) return dict_attribute(subject, name);
  if (subject.list() != nullptr) return list_attribute(subject, name, journal);
  if (subject.array() == nullptr && subject.number() == nullptr && subject.complex() == nullptr)
    reject("{} has no attribute '{}' in Pinion{}", subject.describe(), name,
           name == "at" ? for_deposits : "");
  return array_attribute(subject, name, circuit, journal);
}

}  // namespace pinion::language
