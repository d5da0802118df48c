#include "core/adjoint/plane_circuit.hpp"

namespace pinion::adjoint {
namespace {

using ir::NodeId;

class PlaneCircuitBuilder {
 public:
  PlaneCircuitBuilder(const ir::Graph& from, const detail::CircuitData& original,
                      detail::CircuitData& into)
      : from_(from), original_(original), into_(into) {}

  /// Returns the input node of a new field.
  NodeId declare(std::uint32_t slot, FieldRole role, const ir::Node& like) {
    const std::string name = name_of_slot(slot);
    const NodeId plane = planes_[slot] = into_.graph.input(into_.slots.size(), like);
    const NumberFormat format =
        slot < original_.slots.size() ? original_.slots[slot].storage.format : NumberFormat{};
    into_.slots.push_back({into_.declarations.size(), 0, {format}});
    into_.declaration_named[name] = into_.declarations.size();
    detail::Declaration& field =
        into_.declarations.emplace_back(detail::Declaration{{name, role, {like.shape}}, {plane}});
    field.is_rewritten = role == FieldRole::sensor && like.varies();
    if (role == FieldRole::param) {
      field.param_value = Array::zeros(like.shape, Precision::f64);
    } else {
      field.initial = {into_.graph.constant(0, ir::field_element, like.shape)};
    }
    return plane;
  }

  std::optional<NodeId> copy(ir::Graph& graph, NodeId id, const ir::NodeIds& operands) {
    const ir::Node& node = from_[id];
    if (from_.calls_host(id))
      return graph.call(application_of(id), operands)[node.as<ir::CallResult>().output];
    if (node.op != ir::Op::input) return std::nullopt;
    const std::uint32_t slot = node.as<ir::Input>().slot;
    if (planes_.contains(slot)) return planes_.at(slot);
    const bool is_param =
        slot < original_.slots.size() &&
        original_.declarations[original_.slots[slot].declaration].info.role == FieldRole::param;
    return declare(slot, is_param ? FieldRole::param : FieldRole::sensor, node);
  }

 private:
  /// Returns the call with a CPU kernel of its own, since a derivative can apply one several times.
  std::shared_ptr<const ir::Call> application_of(NodeId id) {
    auto& known = applications_[{from_[id].as<ir::CallResult>().call, from_[id].operands}];
    if (known) return known;
    ir::Call call = from_.call_of(id);
    std::uint32_t& number = std::get<ir::HostFunction>(call.what).number;
    into_.host.kernels.push_back(original_.host.kernels[number]);
    number = into_.host.kernels.size() - 1;
    return known = std::make_shared<const ir::Call>(std::move(call));
  }

  const ir::Graph& from_;
  const detail::CircuitData& original_;
  detail::CircuitData& into_;
  std::map<std::uint32_t, NodeId> planes_;
  std::map<std::pair<std::uint32_t, ir::NodeIds>, std::shared_ptr<const ir::Call>> applications_;
};

}  // namespace

PlaneCircuit make_plane_circuit(const ir::Computation& computation,
                                const std::vector<std::uint32_t>& results, Computed when,
                                const detail::CircuitData& original) {
  const auto& [graph, roots] = computation;
  PlaneCircuit made{{}, slots_read(graph, roots)};
  detail::CircuitData& data = *detail::Access::data(made.circuit);
  data.model_kernel = original.model_kernel;
  data.recorded.emplace();
  PlaneCircuitBuilder builder(graph, original, data);
  for (std::size_t k = 0; k < roots.size(); ++k)
    builder.declare(results[k], FieldRole::state,
                    {.shape = graph[roots[k]].shape, .variability = ir::Variability::each_step});
  const ir::NodeIds values =
      rewrite_into(data.graph, graph, roots, std::bind_front(&PlaneCircuitBuilder::copy, &builder));
  for (std::size_t k = 0; k < roots.size(); ++k) {
    detail::Declaration& state = data.declarations[k];
    (when == Computed::at_reset ? state.initial : state.next) = {values[k]};
  }
  return made;
}

}  // namespace pinion::adjoint
