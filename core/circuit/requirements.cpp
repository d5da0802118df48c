#include "core/circuit/requirements.hpp"

#include "core/fields/planes.hpp"
#include "core/interpreter/evaluate.hpp"
#include "core/ir/rewrite.hpp"

namespace pinion {

Requirements::Requirements(const detail::CircuitData& circuit, Precision precision)
    : precision_(precision) {
  for (const detail::Requirement& requirement : circuit.requirements) {
    conditions_.push_back({ir::rewrite_into(graph_, circuit.graph, {requirement.condition},
                                            ir::with_precision(circuit.graph, precision))[0],
                           requirement.message});
  }
  for (ir::NodeId id = 0; id < graph_.size(); ++id) {
    if (graph_[id].op != ir::Op::input) continue;
    const std::uint32_t number = graph_[id].as<ir::Input>().slot;
    const detail::Slot& slot = circuit.slots[number];
    slots_.emplace(number, ParamPlane{circuit.declarations[slot.declaration].info, slot.plane});
  }
}

void Requirements::check(const ParamValues& params) const {
  const auto input = [&](std::uint32_t slot) {
    const auto& [param, plane] = slots_.at(slot);
    return std::make_shared<const ir::Numbers>(
        split_planes(params.at(param.name), param.type, precision_)[plane].to_vector());
  };
  for (const auto& [condition, message] : conditions_) {
    if (interpreter::evaluate(graph_, {condition}, {.input = input})[0]->front() == 0) {
      throw InputError(message);
    }
  }
}

ParamValues declared_params(const detail::CircuitData& circuit) {
  ParamValues params;
  for (const detail::Declaration& declaration : circuit.declarations) {
    if (declaration.info.role == FieldRole::param) {
      params.emplace(declaration.info.name, declaration.param_value);
    }
  }
  return params;
}

}  // namespace pinion
