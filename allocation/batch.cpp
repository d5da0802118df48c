#include "allocation/batch.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <set>

namespace pinion {

bool StridedBox::is_band_of(const Shape& shape) const {
  return shape.empty() || (strides[0] == 1 && counts == optimizer::with_rows(shape, counts[0]));
}

std::optional<RunPhase> run_of(const Command& command, const Plan& plan) {
  if (const auto* run = std::get_if<RunPhase>(&command)) return *run;
  if (const auto* part = std::get_if<RunTasks>(&command)) return RunPhase{part->phase, part->time};
  const auto* read = std::get_if<ReadField>(&command);
  if (read == nullptr || read->is_computed) return std::nullopt;
  const std::optional<PhaseId> observe = plan.circuit.fields[read->field].observe;
  return observe ? std::optional(RunPhase{*observe, read->time}) : std::nullopt;
}

std::vector<PhaseId> phases_of(const Batch& batch, const Plan& plan) {
  std::vector<PhaseId> phases;
  phases.reserve(batch.size());
  for (const Command& command : batch) {
    if (const auto run = run_of(command, plan)) phases.push_back(run->phase);
    const auto* read = std::get_if<ReadField>(&command);
    if (read != nullptr && read->is_partial()) phases.push_back(gather_phase);
    const auto* plane = std::get_if<ReadPlane>(&command);
    if (plane != nullptr && !plane->part.is_band_of(plan.circuit.registers[plane->source].shape))
      phases.push_back(gather_phase);
  }
  std::ranges::sort(phases);
  phases.erase(std::ranges::unique(phases).begin(), phases.end());
  return phases;
}

std::string describe_work(const Batch& batch, const Plan& plan) {
  constexpr std::size_t max_named = 6;
  std::vector<std::string> names;
  std::set<std::int64_t> times;
  for (const Command& command : batch) {
    if (const auto* read = std::get_if<ReadField>(&command)) times.insert(read->time);
    const auto run = run_of(command, plan);
    if (!run) continue;
    const optimizer::Phase& phase = plan.circuit.phases[run->phase];
    times.insert({run->time, run->time + run->count * phase.steps});
    for (const optimizer::Task& task : phase.tasks) {
      const std::string name = plan.circuit.name_of(task);
      if (task.computes() && std::ranges::count(names, name) == 0 && names.size() <= max_named)
        names.push_back(names.size() < max_named ? name : "...");
    }
  }
  std::string text = "in a transfer";
  if (!names.empty())
    text = fmt::format("in the kernel{} {}", names.size() > 1 ? "s" : "", fmt::join(names, ", "));
  if (times.size() > 1)
    return fmt::format("{}, at times {} to {}", text, *times.begin(), *times.rbegin());
  return times.empty() ? text : fmt::format("{}, at time {}", text, *times.begin());
}

}  // namespace pinion
