#include "optimizer/assembler.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace pinion::optimizer {

using ir::NodeId;

RegisterId Assembler::add_register(const Shape& shape, Register::Kind kind) {
  circuit_.registers.push_back({shape, kind});
  return static_cast<RegisterId>(circuit_.registers.size() - 1);
}

RegisterId Assembler::next_register(RegisterId state) {
  if (!next_of_.contains(state))
    next_of_[state] = add_register(Shape(circuit_.registers[state].shape), Register::next);
  return next_of_[state];
}

PhaseId Assembler::add_phase(std::string name, const Scheduled& scheduled,
                             const RegisterIds& destinations) {
  const auto& [graph, roots] = scheduled.computation;
  Phase phase{.name = std::move(name)};
  std::unordered_map<NodeId, RegisterId> register_of;
  for (std::size_t k = 0; k < roots.size(); ++k) register_of[roots[k]] = destinations[k];

  const auto upload = [&, &graph = graph](NodeId table) {
    phase.tasks.push_back(
        {Task::upload, add_table(graph.table_of(table)), {}, {register_of.at(table)}});
  };
  for (NodeId root : roots) {
    if (graph[root].op == ir::Op::table) upload(root);
  }
  const auto place = [&, &graph = graph](NodeId id) {
    const ir::Node& node = graph[id];
    if (node.op == ir::Op::input) return static_cast<RegisterId>(node.id);
    if (!register_of.contains(id)) {
      register_of[id] = add_register(node.shape, Register::temporary);
      if (node.op == ir::Op::table) upload(id);
    }
    return register_of[id];
  };
  for (const FusedKernel& fused : scheduled.kernels) {
    Task launch{Task::launch, add_kernel(fused.kernel, phase.name)};
    for (NodeId id : fused.reads) launch.reads.push_back(place(id));
    for (NodeId id : fused.writes) launch.writes.push_back(place(id));
    phase.tasks.push_back(std::move(launch));
  }
  circuit_.phases.push_back(std::move(phase));
  return static_cast<PhaseId>(circuit_.phases.size() - 1);
}

std::uint32_t Assembler::add_kernel(Kernel kernel, const std::string& phase) {
  for (auto [known, end] = kernels_by_size_.equal_range(kernel.graph.size()); known != end;
       ++known) {
    const Kernel& twin = circuit_.kernels[known->second];
    if (twin.tile == kernel.tile && compute_the_same(twin, kernel)) return known->second;
  }
  const auto number = static_cast<std::uint32_t>(circuit_.kernels.size());
  kernel.name = fmt::format("{}_{}", phase, number);
  kernels_by_size_.emplace(kernel.graph.size(), number);
  circuit_.kernels.push_back(std::move(kernel));
  return number;
}

std::uint32_t Assembler::add_table(const std::shared_ptr<const ir::Table>& table) {
  const auto number = std::ranges::find(circuit_.tables, table) - circuit_.tables.begin();
  if (number == std::ssize(circuit_.tables)) circuit_.tables.push_back(table);
  return static_cast<std::uint32_t>(number);
}

}  // namespace pinion::optimizer
