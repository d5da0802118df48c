// Calls operators by name, for front ends in other languages.
#pragma once

#include <map>
#include <pinion/border.hpp>
#include <pinion/circuit.hpp>
#include <string>
#include <variant>
#include <vector>

namespace pinion {

/// An argument or a result, as a model would have it. The first alternative is None.
struct Argument : std::variant<std::monostate, bool, std::int64_t, double, std::complex<double>,
                               std::string, Field, Border, std::vector<Argument>> {
  using variant::variant;
};

/// Calls any entry of `operator_reference`, such as "shift" or "np.roll", as a model does. Those
/// that read files are refused.
Argument call_operator(Circuit& circuit, const std::string& name,
                       const std::vector<Argument>& positional,
                       const std::map<std::string, Argument>& keywords = {});

}  // namespace pinion
