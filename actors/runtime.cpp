#include <fmt/ranges.h>

#include <pinion/ranks.hpp>
#include <pinion/runtime.hpp>

#include "actors/supervisor/phase_choice.hpp"
#include "actors/supervisor/supervisor_link.hpp"
#include "allocation/describe.hpp"
#include "allocation/draw.hpp"
#include "core/circuit/rounding.hpp"
#include "opencl/device/cache.hpp"

namespace pinion {
namespace {

/// Describes a plan, with the steps that a launch takes while the announced fields are recorded.
std::string describe_plan(const Plan& plan, const detail::CircuitData& data) {
  const optimizer::KernelCircuit& circuit = plan.circuit;
  std::vector<actors::Sampler> samplers;
  for (std::uint32_t field = 0; data.recorded && field < circuit.fields.size(); ++field) {
    const auto found = data.recorded->find(circuit.fields[field].info.name);
    if (found != data.recorded->end()) samplers.push_back({{field, found->second}});
  }
  const actors::PhaseChoice phases(circuit);
  const std::int64_t steps = phases.steps_per_launch_with(samplers, data.stop_interval);
  std::string reason = circuit.time_blocking;
  if (steps < phases.steps_per_launch_with(samplers, std::nullopt)) {
    reason = "each read of the stop condition ends a launch, so give that a longer interval";
  } else if (steps < phases.steps_per_launch_with({}, std::nullopt)) {
    reason = "the recordings allow no more";
  }
  return allocation::describe(plan, steps, reason);
}

/// Returns words such as ", stored as f16", or none for a field of the full width.
std::string describe_storage(const optimizer::KernelCircuit& circuit, const std::string& name) {
  const auto field = std::ranges::find(
      circuit.fields, name, [](const optimizer::NamedField& one) { return one.info.name; });
  std::set<NumberFormat> formats;
  for (const RegisterId plane : field->planes) formats.insert(circuit.registers[plane].format);
  const NumberFormat& last = *formats.rbegin();
  if (!last.rounds()) return {};
  return formats.size() == 1
             ? ", stored as " + to_string(last)
             : fmt::format(", stored as {} with a format for each component", name_of(last.kind));
}

std::string describe_constants(const Circuit& circuit) {
  const Circuit rounded = detail::copy_of(circuit);
  detail::apply_rounding(*detail::Access::data(rounded));
  std::string text;
  for (const detail::RangeCheck& field : detail::Access::data(rounded)->range_checks) {
    if (field.is_sensor) continue;
    text += fmt::format("  {}, stored as {}\n", field.name.empty() ? "(no name)" : field.name,
                        to_string(field.format));
  }
  return text.empty() ? text : "constant fields:\n" + text;
}

std::string list_switches(const Config& config) {
  std::vector<std::string> lines;
  for (const SwitchInfo& info : switches()) {
    const std::string value = config.get(info.name);
    std::string origin = value == Config{}.get(info.name) ? "default" : "the program";
    if (config.origins.contains(info.name)) origin = config.origins.at(info.name);
    lines.push_back(fmt::format("{} = {}  # {}", info.name, value, origin));
  }
  return fmt::to_string(fmt::join(lines, "\n"));
}

/// Joins the MPI job if the switches ask for one and the caller has not. Only rank 0 returns.
Config with_ranks(Config config) {
  if (!config.mpi) return config;
  if (!config.ranks) config.ranks = std::make_shared<Ranks>(config);
  if (config.ranks->rank() == 0) return config;
  config.ranks->end();
  config.ranks.reset();
  std::exit(0);
}

}  // namespace

Runtime::Runtime(Config config)
    : config_(with_ranks(std::move(config))),
      context_(std::make_shared<actors::RuntimeContext>(config_)) {
  if (config_.dump_flags) context_->log().print(list_switches(config_));
  if (config_.delete_program_cache) opencl::Cache(config_, opencl::Cache::programs).clear();
}

Simulation Runtime::launch(const Circuit& circuit) const { return launch(circuit, nullptr); }

Simulation Runtime::launch(const Circuit& circuit, std::shared_ptr<const Checkpoint> start) const {
  actors::CallbackScope::throw_if_active();
  return actors::SupervisorLink::launch(*this, circuit,
                                        actors::compile(circuit, config_, context_->log()), start);
}

CircuitGraph Runtime::graph(const Circuit& circuit) const {
  return allocation::draw(actors::compile(circuit, config_, context_->log()).plan->circuit);
}

std::string Runtime::describe(const Circuit& circuit) const {
  const actors::Compiled compiled = actors::compile(circuit, config_, context_->log());
  std::size_t longest_name = 0;
  for (const FieldInfo& field : compiled.fields())
    longest_name = std::max(longest_name, field.name.size());
  std::string text = fmt::format("device: {}\nprecision: {}\nfields:\n", compiled.device_name(),
                                 to_string(compiled.plan->circuit.target.precision));
  for (const FieldInfo& field : compiled.fields()) {
    text +=
        fmt::format("  {:6} {:{}}  {}{}\n", to_string(field.role), field.name, longest_name,
                    to_string(field.type), describe_storage(compiled.plan->circuit, field.name));
  }
  text += describe_constants(circuit) +
          describe_plan(*compiled.plan, *detail::Access::data(circuit)) + '\n';
  return compiled.partition.empty() ? text : text + compiled.partition + '\n';
}

}  // namespace pinion
