#include "optimizer/kernel/kernel_circuit.hpp"

#include <fmt/format.h>

#include <set>
#include <unordered_map>

namespace pinion::optimizer {

RegisterFormats::RegisterFormats(const std::vector<Register>& registers) {
  for (RegisterId id = 0; id < registers.size(); ++id) {
    if (registers[id].format.rounds()) formats_[id] = registers[id].format;
  }
}

std::vector<std::vector<std::size_t>> Phase::dependencies() const {
  std::unordered_map<RegisterId, std::vector<std::size_t>> writers_of;
  std::vector<std::vector<std::size_t>> all;
  std::optional<std::size_t> last_bound;
  for (const Task& task : tasks) {
    std::set<std::size_t> writers;
    if (last_bound) writers.insert(*last_bound);
    if (task.bounds_loop()) {
      for (std::size_t k = last_bound.value_or(0); k < all.size(); ++k) writers.insert(k);
      last_bound = all.size();
    }
    for (RegisterId id : task.reads) writers.insert(writers_of[id].begin(), writers_of[id].end());
    for (RegisterId id : task.writes) writers_of[id].push_back(all.size());
    all.emplace_back(writers.begin(), writers.end());
  }
  return all;
}

std::size_t Phase::end_of_loop(std::size_t repeat) const {
  std::size_t end = repeat;
  while (tasks[end].kind != Task::end_repeat || tasks[end].subject != tasks[repeat].subject) ++end;
  return end;
}

std::int64_t Phase::launches() const {
  std::size_t count = tasks.size();
  for (const ResidentKernel& kernel : resident_kernels) count -= kernel.tasks - 1;
  return static_cast<std::int64_t>(count);
}

bool KernelCircuit::is_in_use(PhaseId id) const {
  return phases[id].steps == 0 || phases[id].records() || std::ranges::count(step_phases, id) > 0;
}

double KernelCircuit::seconds_to_read(std::uint32_t field) const {
  const std::optional<PhaseId> probe = fields[field].observe;
  return probe ? phases[*probe].expected_seconds : target.launch_seconds;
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

std::vector<PhaseId> KernelCircuit::step_phases_with(PhaseId winner) const {
  std::vector<PhaseId> chosen{winner};
  for (PhaseId id : step_phases) {
    if (phases[id].steps < phases[winner].steps) chosen.push_back(id);
  }
  return chosen;
}

std::map<RegisterId, RegisterId> KernelCircuit::loop_partners() const {
  std::map<RegisterId, RegisterId> partners;
  for (const Repeat& loop : loops) {
    for (const auto& [to, from] : loop.buffer_swaps) partners.insert({{to, from}, {from, to}});
  }
  return partners;
}

std::string KernelCircuit::name_of(const Task& task) const {
  if (task.kind == Task::upload) return "an upload";
  if (task.is_exchange()) return "an exchange";
  if (task.bounds_loop()) return task.kind == Task::repeat ? "a loop" : "the end of a loop";
  return task.kind == Task::launch ? kernels[task.subject].name : calls[task.subject].call.name;
}

std::string KernelCircuit::describe_endless_loop(const std::string& place, PhaseId phase,
                                                 std::int64_t time) const {
  return fmt::format(
      "{}{}the loop did not end within {} iterations, {}; check its condition, or raise "
      "--max-iterations",
      place, place.empty() ? "" : ": ", max_iterations,
      phases[phase].steps > 0 ? fmt::format("on the way from step {} to step {}", time, time + 1)
                              : fmt::format("at step {}", time));
}

Array KernelCircuit::array_of(const Shape& shape, const ir::Numbers& numbers) const {
  if (target.precision == Precision::f64) return {shape, numbers};
  return Array::from_floats(shape, {numbers.begin(), numbers.end()});
}

Array KernelCircuit::uploaded_by(const Task& task) const {
  const Shape& whole = registers[task.writes[0]].shape;
  const Shape shape = task.shard_task ? task.shard_task->region.within(whole).counts : whole;
  return array_of(shape, tables[task.subject]->all(shape));
}

}  // namespace pinion::optimizer
