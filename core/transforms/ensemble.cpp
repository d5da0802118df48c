#include <pinion/ensemble.hpp>

#include "core/circuit/building.hpp"
#include "core/circuit/requirements.hpp"
#include "core/circuit/rounding.hpp"
#include "core/transforms/member_axis.hpp"

namespace pinion {
namespace {

using detail::CircuitData;
using detail::Declaration;
using ir::NodeId;
using transforms::Batched;

std::int64_t count_members(const CircuitData& circuit, const Ensemble& ensemble) {
  std::vector<std::string> params;
  for (const auto& entry : declared_params(circuit)) params.push_back(entry.first);
  if (ensemble.members.value_or(1) < 1)
    reject("an ensemble needs 1 or more members, but got {}", *ensemble.members);
  auto count = static_cast<double>(ensemble.members.value_or(1));
  for (const auto& [name, values] : ensemble.sweeps) {
    if (std::ranges::count(params, name) == 0)
      reject("cannot sweep '{}': there is no param of that name{}", name, suggestion(name, params));
    const FieldType& type = circuit.declarations[circuit.declaration_named.at(name)].info.type;
    if (type != FieldType{})
      reject("cannot sweep '{}': it is a {}, and a sweep needs a real number", name,
             to_string(type));
    if (std::ranges::count(ensemble.sweeps, name, &Ensemble::Sweep::param) > 1)
      reject("'{}' is swept twice", name);
    if (values.empty()) reject("the sweep of '{}' has no values", name);
    count *= static_cast<double>(values.size());
  }
  if (count > Ensemble::max_members)
    reject("an ensemble has at most {} members, but this one would have {}", Ensemble::max_members,
           count);
  return static_cast<std::int64_t>(count);
}

/// A packed plane has its components before the members, and a node has them after.
NodeId with_first_axes_swapped(ir::Graph& graph, NodeId id) {
  Shape shape = graph[id].shape;
  std::swap(shape[0], shape[1]);
  ir::Indices indices = ir::identity_indices(shape);
  std::swap(indices[0], indices[1]);
  return graph.load(id, indices, shape);
}

/// Whether the clock uses anything that the members may not have in common. A state with axes
/// counts, since it can be loaded for each member.
bool has_clock_for_each(const CircuitData& circuit, const Ensemble& ensemble) {
  const Declaration& clock =
      circuit.declarations[circuit.declaration_named.at(circuit.metadata.clock->name)];
  return std::ranges::any_of(detail::needed_over_time(circuit, clock.planes), [&](NodeId id) {
    if (circuit.graph[id].op != ir::Op::input)
      return circuit.graph[id].op == ir::Op::random && ensemble.members;
    const FieldInfo& used = circuit.owner_of(id).info;
    return (used.role == FieldRole::state && !used.type.shape.empty()) ||
           std::ranges::count(ensemble.sweeps, used.name, &Ensemble::Sweep::param) > 0;
  });
}

class EnsembleBuilder {
 public:
  EnsembleBuilder(const CircuitData& from, const Ensemble& ensemble, CircuitData& into)
      : from_(from),
        into_(into),
        members_{count_members(from, ensemble), ensemble.members.has_value(), &into.host.kernels} {
    into_.graph = {};
    into_.merged_sums.clear();
    detail::EnsembleInfo& info = into_.ensemble.emplace(detail::EnsembleInfo{members_.count});
    Metadata& metadata = into_.metadata;
    Metadata::Members& members = metadata.members.emplace(Metadata::Members{members_.count});
    if (metadata.clock) metadata.clock->differs_by_member = has_clock_for_each(from, ensemble);
    std::int64_t run = members_.count;
    for (const auto& [name, values] : ensemble.sweeps) {
      run /= std::ssize(values);
      std::vector<double> of_members(members_.count);
      for (std::size_t member = 0; member < of_members.size(); ++member)
        of_members[member] = values[member / run % values.size()];
      members.sweeps.push_back({name, of_members, metadata.fields[name].units});
      Declaration& param = into_.declarations[from.declaration_named.at(name)];
      param.param_value = Array({members_.count}, std::move(of_members));
      add_member_axis(param);
    }
    for (Declaration& declaration : into_.declarations) {
      const auto& [name, role] = std::tie(declaration.info.name, declaration.info.role);
      if (role == FieldRole::state || role == FieldRole::probe) {
        add_member_axis(declaration);
      } else if (std::ranges::count(ensemble.sweeps, name, &Ensemble::Sweep::param) == 0) {
        const bool is_separate =
            role == FieldRole::param && std::ranges::count(ensemble.separate, name) > 0;
        is_separate ? separate(declaration) : void(info.shared.insert(name));
      }
    }
  }

  void build() {
    for (std::size_t k = 0; k < from_.declarations.size(); ++k)
      copy_planes(from_.declarations[k], into_.declarations[k]);
    for (auto& [name, label] : into_.labels) {
      label.info.type = detail::with_members(label.info.type, members_.count);
      copy_planes(from_.labels.at(name), label);
    }
    ir::Graph& graph = into_.graph;
    for (detail::Requirement& requirement : into_.requirements) {
      const auto [condition, has_members] = axis_.copy(requirement.condition);
      const NodeId holds =
          graph.convert(graph.convert(condition, ir::Type::boolean), ir::field_element);
      requirement.condition = has_members ? graph.reduce(holds, 0, ir::Op::min) : condition;
    }
    for (detail::RangeCheck& check : into_.range_checks) {
      const auto [flag, has_members] = axis_.copy(check.flag);
      check.flag = has_members ? graph.reduce(flag, 0, ir::Op::add) : flag;
    }
  }

 private:
  void add_member_axis(Declaration& declaration) const {
    FieldType& type = declaration.info.type;
    type = detail::with_members(type, members_.count);
    with_context(fmt::format("with its members, '{}'", declaration.info.name),
                 [&] { check_type(type); });
  }

  void separate(Declaration& param) const {
    add_member_axis(param);
    param.param_value = repeated(param.param_value, param.info.type);
  }

  NodeId plane_of(std::uint32_t slot, const ir::Node& like) const {
    return into_.graph.input(
        slot, like.type, plane_shape(into_.declarations[from_.slots[slot].declaration].info.type),
        like.variability);
  }

  Batched input(std::uint32_t slot, const ir::Node& like) const {
    const NodeId plane = plane_of(slot, like);
    const bool has_members = into_.graph[plane].shape != like.shape;
    const bool is_swapped =
        has_members && is_packed(from_.declarations[from_.slots[slot].declaration].info.type);
    return {is_swapped ? with_first_axes_swapped(into_.graph, plane) : plane, has_members};
  }

  void copy_planes(const Declaration& old, Declaration& own) {
    const bool has_members = own.info.type.shape != old.info.type.shape;
    const auto copy = [&](NodeId& id) {
      const ir::Node& node = from_.graph[id];
      const Batched batched = axis_.copy(id);
      const auto* slot = std::get_if<ir::Input>(&node.payload);
      if (slot != nullptr && batched.has_members == has_members) {
        const std::string& name = from_.graph.debug_info(id).name;
        into_.graph.name(id = plane_of(slot->slot, node), name);
        return;
      }
      if (batched.has_members && !has_members)
        reject(
            "all members share the sensor '{}', so its first value cannot depend on a state, a "
            "swept param or their random values",
            own.info.name);
      id = has_members ? axis_.spread(batched, node.shape) : batched.id;
      if (has_members && is_packed(own.info.type)) id = with_first_axes_swapped(into_.graph, id);
    };
    for (ir::NodeIds* nodes : {&own.planes, &own.initial, &own.next})
      std::ranges::for_each(*nodes, copy);
  }

  const CircuitData& from_;
  CircuitData& into_;
  transforms::Members members_;
  transforms::MemberAxis axis_{from_.graph, into_.graph, members_,
                               std::bind_front(&EnsembleBuilder::input, this)};
};

}  // namespace

Circuit make_ensemble(const Circuit& circuit, const Ensemble& ensemble) {
  const CircuitData& data = *detail::Access::data(circuit);
  if (data.ensemble) reject("this circuit is an ensemble already; give all sweeps at once");
  // Rounding comes first, so that each member gets the random numbers that a run of its own would.
  const Circuit rounded = detail::copy_of(circuit);
  detail::apply_rounding(*detail::Access::data(rounded));
  Circuit all = detail::copy_of(rounded);
  EnsembleBuilder(*detail::Access::data(rounded), ensemble, *detail::Access::data(all)).build();
  return all;
}

}  // namespace pinion
