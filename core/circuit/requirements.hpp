#pragma once

#include <map>
#include <pinion/array.hpp>
#include <string>

#include "core/circuit/circuit_data.hpp"

namespace pinion {

/// Values of params, by name.
using ParamValues = std::map<std::string, Array>;

/// A circuit's conditions on its params. They are copied, so they outlive the circuit.
class Requirements {
 public:
  Requirements(const detail::CircuitData& circuit, Precision precision);

  bool is_empty() const { return conditions_.empty(); }
  /// Throws the message of the first condition that these values break.
  void check(const ParamValues& params) const;

 private:
  struct ParamPlane {
    FieldInfo param;
    std::size_t plane;
  };

  Precision precision_;
  ir::Graph graph_;
  std::vector<detail::Requirement> conditions_;
  std::map<std::uint32_t, ParamPlane> slots_;
};

/// Returns the values that the params were declared with.
ParamValues declared_params(const detail::CircuitData& circuit);

}  // namespace pinion
