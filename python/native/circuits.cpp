// Builds circuits from Python.
#include <nanobind/stl/complex.h>
#include <nanobind/stl/function.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <pinion/storage.hpp>

#include "core/support/messages.hpp"
#include "python/native/bindings.hpp"

namespace pinion::python {
namespace {

Argument to_argument(nb::handle value) {
  if (value.is_none()) return {};
  if (nb::isinstance<Field>(value)) return nb::cast<Field>(value);
  if (nb::isinstance<Border>(value)) return nb::cast<Border>(value);
  if (nb::isinstance<nb::bool_>(value)) return nb::cast<bool>(value);
  if (nb::isinstance<nb::int_>(value)) return nb::cast<std::int64_t>(value);
  if (nb::isinstance<nb::float_>(value)) return nb::cast<double>(value);
  if (nb::isinstance<nb::str>(value)) return nb::cast<std::string>(value);
  if (std::complex<double> number; nb::try_cast(value, number, false)) return number;
  if (!nb::isinstance<nb::list>(value) && !nb::isinstance<nb::tuple>(value))
    reject("an operator cannot take {}", nb::repr(value).c_str());
  std::vector<Argument> items;
  for (const nb::handle item : value) items.push_back(to_argument(item));
  return items;
}

struct ToPython {
  nb::object operator()(std::monostate /*none*/) const { return nb::none(); }
  nb::object operator()(const std::vector<Argument>& items) const {
    nb::list list;
    for (const Argument& item : items) list.append(std::visit(*this, item));
    return nb::tuple(list);
  }
  template <class Other>
  nb::object operator()(const Other& other) const {
    return nb::cast(other, nb::rv_policy::copy);
  }
};

np::Indices to_indices(const nb::tuple& items) {
  using Bound = std::optional<std::int64_t>;
  np::Indices indices;
  for (const nb::handle item : items) {
    if (item.is_none()) {
      indices.emplace_back(np::newaxis);
    } else if (nb::isinstance<nb::slice>(item)) {
      indices.emplace_back(Range{nb::cast<Bound>(item.attr("start")),
                                 nb::cast<Bound>(item.attr("stop")),
                                 nb::cast<Bound>(item.attr("step")).value_or(1)});
    } else if (nb::isinstance<Field>(item)) {
      indices.emplace_back(nb::cast<Field>(item));
    } else {
      indices.emplace_back(nb::cast<std::int64_t>(item));
    }
  }
  return indices;
}

nb::object call(Circuit& circuit, const std::string& name, const nb::args& args,
                const nb::kwargs& kwargs) {
  std::vector<Argument> positional;
  for (const nb::handle value : args) positional.push_back(to_argument(value));
  std::map<std::string, Argument> keywords;
  for (const auto& [keyword, value] : kwargs)
    keywords.emplace(nb::cast<std::string>(keyword), to_argument(value));
  return std::visit(ToPython{}, call_operator(circuit, name, positional, keywords));
}

void bind_fields(nb::module_& module) {
  const nb::class_<Border> border(module, "Border");
  nb::class_<Field>(module, "Field")
      .def_prop_ro("shape", [](const Field& x) { return x.type().shape; })
      .def_prop_ro("tensor", [](const Field& x) { return x.type().tensor; })
      .def_prop_ro("is_complex",
                   [](const Field& x) { return x.type().element == Element::complex; })
      .def("get", [](const Field& x, const nb::tuple& at) { return np::get(x, to_indices(at)); })
      .def("quantize",
           [](const Field& x, const std::string& format) {
             return quantize(x, parse_storage_format(format));
           })
      .def("assign", [](const Field& x, const nb::tuple& at, const Field& value) {
        return np::assign(x, to_indices(at), value);
      });
  nb::class_<State, Field>(module, "State").def("set_next", [](const State& x, const Field& next) {
    x.set_next(next);
  });
}

void bind_loops(nb::module_& module) {
  using Body = std::function<Fields(Field, Fields)>;
  module.def("repeat", [](const Field& count, const Fields& initial, const Body& body) {
    return repeat(count, initial, body);
  });
  module.def(
      "repeat_while_last",
      [](const std::optional<Field>& count, const Fields& initial, const Body& body) {
        return repeat_while([](const Fields& carried) { return carried.back(); }, initial, body,
                            count);
      },
      nb::arg("count").none(), nb::arg("initial"), nb::arg("body"));
}

}  // namespace

void bind_circuits(nb::module_& module) {
  bind_fields(module);
  bind_loops(module);
  nb::class_<Circuit>(module, "Circuit")
      .def(nb::init<>())
      .def("call", call)
      .def("constant", [](Circuit& circuit,
                          const ConstNdArray& values) { return circuit.field(to_array(values)); })
      .def("param", [](Circuit& circuit, const std::string& name,
                       const ConstNdArray& value) { return circuit.param(name, to_array(value)); })
      .def("state", [](Circuit& circuit, const std::string& name,
                       const Field& initial) { return circuit.state(name, initial); })
      .def("sensor", [](Circuit& circuit, const std::string& name,
                        const Field& initial) { return circuit.sensor(name, initial); })
      .def("probe", [](Circuit& circuit, const std::string& name,
                       const Field& value) { circuit.probe(name, value); })
      .def("set_precision",
           [](Circuit& circuit, bool is_double) {
             circuit.set_precision(is_double ? Precision::f64 : Precision::f32);
           })
      .def("set_storage",
           [](Circuit& circuit, const std::string& name, const std::string& format) {
             circuit.set_storage(name, parse_storage_format(format));
           })
      .def("set_place", &Circuit::set_place)
      .def("expect_recordings", &Circuit::expect_recordings)
      .def("with_members", [](const Circuit& circuit, std::int64_t members) {
        return make_ensemble(circuit, {.members = members});
      });
  module.def("operators", [] {
    std::map<std::string, std::string> described;
    for (const OperatorInfo& info : operator_reference())
      described[info.name] = info.usage + "\n\n" + info.definition;
    return described;
  });
}

}  // namespace pinion::python
