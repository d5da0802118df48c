#include "optimizer/kernel_circuit.hpp"

#include <set>
#include <unordered_map>

namespace pinion::optimizer {

std::vector<std::vector<std::size_t>> Phase::dependencies() const {
  std::unordered_map<RegisterId, std::size_t> writer_of;
  std::vector<std::vector<std::size_t>> all;
  for (const Task& task : tasks) {
    std::set<std::size_t> writers;
    for (RegisterId id : task.reads) {
      if (writer_of.contains(id)) writers.insert(writer_of[id]);
    }
    for (RegisterId id : task.writes) writer_of[id] = all.size();
    all.emplace_back(writers.begin(), writers.end());
  }
  return all;
}

bool KernelCircuit::is_in_use(PhaseId id) const {
  return phases[id].steps == 0 || std::ranges::count(advances, id) > 0;
}

std::set<std::uint32_t> KernelCircuit::kernels_in_use() const {
  std::set<std::uint32_t> numbers;
  for (PhaseId id = 0; id < phases.size(); ++id) {
    for (const Task& task : phases[id].tasks) {
      if (task.kind == Task::launch && is_in_use(id)) numbers.insert(task.subject);
    }
  }
  return numbers;
}

std::vector<PhaseId> KernelCircuit::advances_with(PhaseId winner) const {
  std::vector<PhaseId> ladder{winner};
  for (PhaseId id : advances) {
    if (phases[id].steps < phases[winner].steps) ladder.push_back(id);
  }
  return ladder;
}

std::string KernelCircuit::name_of(const Task& task) const {
  if (task.kind == Task::upload) return "an upload";
  return task.kind == Task::launch ? kernels[task.subject].name : calls[task.subject].call.name;
}

Array KernelCircuit::array_for(RegisterId id, const ir::Table& numbers) const {
  if (target.precision == Precision::f64) return {registers[id].shape, numbers};
  return Array::from_floats(registers[id].shape, {numbers.begin(), numbers.end()});
}

}  // namespace pinion::optimizer
