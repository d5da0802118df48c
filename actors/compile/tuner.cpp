#include "actors/compile/tuner.hpp"

#include <algorithm>
#include <utility>

#include "core/ir/print.hpp"
#include "core/support/messages.hpp"

namespace pinion::actors {
namespace {

std::string tiles_of(const optimizer::KernelCircuit& circuit, PhaseId id) {
  std::vector<std::string> tiles;
  for (const optimizer::Task& task : circuit.phases[id].tasks)
    tiles.push_back(task.kind == optimizer::Task::launch
                        ? to_string(circuit.kernels[task.subject].tile)
                        : circuit.name_of(task));
  return fmt::format("{} in {}", counted(circuit.phases[id].steps, "step"), fmt::join(tiles, "; "));
}

}  // namespace

TuningCache::TuningCache(const Plan& plan, const opencl::Device& device, const Config& config)
    : trials_(plan.circuit.trials), cache_(config, opencl::Cache::tuning) {
  const optimizer::KernelCircuit& circuit = plan.circuit;
  if (trials_.empty()) return;
  key_ = fmt::format("{}{} {} {}\n", device.identity(), to_string(circuit.target.precision),
                     config.fast_math, config.fast_division);
  // The single step's kernels identify the circuit, since each trial only unrolls and tiles them.
  for (const optimizer::Task& task : circuit.phases[circuit.step_phases.back()].tasks) {
    if (task.kind != optimizer::Task::launch) continue;
    const optimizer::Kernel& kernel = circuit.kernels[task.subject];
    key_ += to_text(kernel.graph, kernel.outputs, ir::WithDebugInfo::hidden);
  }
  for (PhaseId id : trials_) key_ += tiles_of(circuit, id) + '\n';
}

std::optional<PhaseId> TuningCache::load() const {
  const auto stored = trials_.empty() ? std::nullopt : cache_.find(key_);
  for (std::size_t k = 0; k < trials_.size(); ++k) {
    if (stored == fmt::to_string(k)) return trials_[k];
  }
  return std::nullopt;
}

void TuningCache::store(PhaseId best_trial) const {
  cache_.store(key_, fmt::to_string(std::ranges::find(trials_, best_trial) - trials_.begin()));
}

std::optional<PhaseId> Tuner::trial_to_build() {
  return std::exchange(is_build_requested_, true) ? std::nullopt : std::optional(current());
}

void Tuner::on_built(const std::string& failure) {
  is_built_ = failure.empty();
  if (is_built_) return;
  log_.warn("the tuner skips a kernel: " + failure);
  next_trial();
}

void Tuner::record(double seconds) {
  constexpr double min_seconds = 4e-3;
  constexpr std::int64_t max_launches = 512;
  constexpr std::size_t timings_per_trial = 5;
  if (seconds < min_seconds && count_ < max_launches && timings_.empty()) {
    count_ = std::min(4 * count_, max_launches);
    return;
  }
  timings_.push_back(seconds / static_cast<double>(count_ * circuit_.phases[current()].steps));
  if (timings_.size() < timings_per_trial) return;

  // Noise only ever adds time, so the minimum is the best estimate.
  const double per_step = std::ranges::min(timings_);
  const optimizer::Phase& phase = circuit_.phases[current()];
  log_.explain(Topic::profiler,
               fmt::format("{:10.3f} us a step, {:10.3f} expected: {}", per_step * 1e6,
                           phase.expected_seconds / static_cast<double>(phase.steps) * 1e6,
                           tiles_of(circuit_, current())));
  if (!best_trial_ || per_step < best_seconds_) {
    best_trial_ = current();
    best_seconds_ = per_step;
  }
  next_trial();
}

void Tuner::next_trial() {
  is_build_requested_ = is_built_ = false;
  ++trial_;
  count_ = 1;
  timings_.clear();
}

}  // namespace pinion::actors
