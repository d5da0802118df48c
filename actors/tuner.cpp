#include "actors/tuner.hpp"

#include <algorithm>

#include "core/ir/print.hpp"
#include "core/support/messages.hpp"

namespace pinion::actors {
namespace {

std::string tiles_of(const optimizer::KernelCircuit& circuit, PhaseId id) {
  std::vector<std::string> tiles;
  for (const optimizer::Task& task : circuit.phases[id].tasks)
    tiles.push_back(to_string(circuit.kernels[task.subject].tile));
  return fmt::format("{} in {}", counted(circuit.phases[id].steps, "step"), fmt::join(tiles, "; "));
}

}  // namespace

Winners::Winners(const Plan& plan, const opencl::Device& device, const Config& config)
    : trials_(plan.circuit.trials), cache_(config, opencl::Cache::tuning) {
  const optimizer::KernelCircuit& circuit = plan.circuit;
  if (trials_.empty()) return;
  key_ = fmt::format("{}{} {}\n", device.identity(), to_string(circuit.target.precision),
                     config.fast_math);
  // Each trial is the single step, unrolled and tiled.
  for (const optimizer::Task& task : circuit.phases[circuit.advances.back()].tasks) {
    const optimizer::Kernel& kernel = circuit.kernels[task.subject];
    key_ += to_text(kernel.graph, kernel.outputs, ir::Notes::hidden);
  }
  for (PhaseId id : trials_) key_ += tiles_of(circuit, id) + '\n';
}

std::optional<PhaseId> Winners::recall() const {
  const auto stored = trials_.empty() ? std::nullopt : cache_.find(key_);
  for (std::size_t k = 0; k < trials_.size(); ++k) {
    if (stored == fmt::to_string(k)) return trials_[k];
  }
  return std::nullopt;
}

void Winners::remember(PhaseId winner) const {
  cache_.store(key_, fmt::to_string(std::ranges::find(trials_, winner) - trials_.begin()));
}

void Tuner::record(double seconds) {
  constexpr double long_enough = 4e-3;
  constexpr std::int64_t most_launches = 512;
  constexpr std::size_t timings_each = 5;
  if (seconds < long_enough && count_ < most_launches && timings_.empty()) {
    count_ = std::min(4 * count_, most_launches);
    return;
  }
  timings_.push_back(seconds / static_cast<double>(count_ * circuit_.phases[current()].steps));
  if (timings_.size() < timings_each) return;

  // Disturbances only ever add time.
  const double per_step = std::ranges::min(timings_);
  const optimizer::Phase& phase = circuit_.phases[current()];
  log_.explain(Topic::profiler,
               fmt::format("{:10.3f} us a step, {:10.3f} expected: {}", per_step * 1e6,
                           phase.expected_seconds / static_cast<double>(phase.steps) * 1e6,
                           tiles_of(circuit_, current())));
  if (!winner_ || per_step < best_) {
    winner_ = current();
    best_ = per_step;
  }
  skip();
}

void Tuner::skip() {
  ++trial_;
  count_ = 1;
  timings_.clear();
}

}  // namespace pinion::actors
