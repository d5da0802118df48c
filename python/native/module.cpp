#include <nanobind/stl/string.h>

#include "python/native/bindings.hpp"

// NOLINTNEXTLINE(performance-unnecessary-value-param): the macro declares the parameter.
NB_MODULE(_native, module) {
  using namespace pinion::python;
  // Cached simulations are still alive when the interpreter ends.
  nb::set_leak_warnings(false);
  const nb::exception<pinion::Error> error(module, "Error");
  const nb::exception<pinion::InputError> input_error(module, "InputError", error);
  module.attr("version") = std::string(pinion::version());
  module.def("is_forked", is_forked);
  module.def("check_not_forked", check_not_forked);
  bind_arrays(module);
  bind_checkpoints(module);
  bind_circuits(module);
  bind_models(module);
  bind_simulations(module);
  bind_gradients(module);
  bind_servers(module);
}
