#include "runner/finite_check.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "actors/field_reader.hpp"
#include "core/circuit/circuit_data.hpp"
#include "core/fields/planes.hpp"
#include "core/support/arithmetic.hpp"

namespace pinion::runner {
namespace {

std::optional<RunResult::NonFinite> first_non_finite(const FieldInfo& field, const Array& values) {
  const auto is_finite = [](std::complex<double> z) {
    return std::isfinite(z.real()) && std::isfinite(z.imag());
  };
  std::size_t at = 0;
  while (at < values.size() && is_finite(values.complex_at(at))) ++at;
  if (at == values.size()) return std::nullopt;
  const std::complex<double> z = values.complex_at(at);
  return RunResult::NonFinite{field.name,
                              position_at(static_cast<std::int64_t>(at), values.shape()),
                              std::isfinite(z.real()) ? z.imag() : z.real()};
}

std::optional<RunResult::NonFinite> first_non_finite(const FieldInfo& field,
                                                     const Simulation& simulation) {
  const Status status = simulation.status();
  if (!is_large(field.type, status.precision))
    return first_non_finite(field, simulation.read(field.name));
  const BoxReader read =
      actors::field_reader(simulation, field.name, status.time, "the finite check");
  for (const Box& box : boxes_of(field.type, status.precision)) {
    std::optional<RunResult::NonFinite> found = first_non_finite(field, read(box));
    if (!found) continue;
    std::ranges::transform(box.first, found->position, found->position.begin(), std::plus{});
    return found;
  }
  return std::nullopt;
}

std::string describe(const RunResult::NonFinite& found) {
  if (found.field.empty()) return "the delayed value of a pipelined actuator is not finite";
  return fmt::format("the state '{}' is {}{}", found.field,
                     std::isnan(found.value) ? "NaN" : (found.value > 0 ? "infinity" : "-infinity"),
                     found.position.empty() ? "" : " at " + to_string(found.position));
}

std::string describe_range(const NumberFormat& format) {
  const auto [least, greatest] = range_of(format);
  return fmt::format("its storage as {}, which holds {:g} to {:g}", name_of(format.kind), least,
                     greatest);
}

std::string describe(const detail::RangeCheck& check) {
  const std::string name =
      check.name.empty()
          ? "a constant field"
          : fmt::format("the {} '{}'", check.is_sensor ? "sensor" : "constant field", check.name);
  return fmt::format("{} has {} {}", name, check.format.saturates() ? "saturated" : "overflowed",
                     describe_range(check.format));
}

/// Returns what a state's storage format has to do with an infinity, if it has such a format.
std::string describe_range(const RunResult::NonFinite& found, const detail::CircuitData& circuit) {
  if (!std::isinf(found.value)) return {};
  const detail::Declaration& state =
      circuit.declarations[circuit.declaration_named.at(found.field)];
  const FieldType& type = state.info.type;
  std::int64_t component = 0;
  for (std::size_t axis = 0; axis < type.tensor.size() && !is_packed(type); ++axis)
    component = component * type.tensor[axis] + found.position[type.shape.size() + axis];
  const NumberFormat& format =
      circuit.slots[circuit.graph[state.planes[component]].as<ir::Input>().slot].storage.format;
  if (!format.rounds()) return {};
  return fmt::format("; it {} {}", format.saturates() ? "would saturate" : "overflows",
                     describe_range(format));
}

}  // namespace

FiniteCheck::FiniteCheck(Circuit& circuit, Guard guard, Replay& replay)
    : circuit_(detail::Access::data(circuit)), guard_(guard), replay_(replay) {
  add_finite_guard(circuit, guard);
}

std::vector<std::string> FiniteCheck::guard_states() const {
  std::vector<std::string> names;
  if (guard_ == Guard::freeze) names.emplace_back(guard_counter);
  for (std::size_t k = 0; k < circuit_->range_checks.size(); ++k) names.push_back(range_state(k));
  return names;
}

void FiniteCheck::add_guard_states(Checkpoint& checkpoint) const {
  for (const std::string& name : guard_states())
    checkpoint.fields.push_back({{name, FieldRole::state, {}}});
}

void FiniteCheck::remove_guard_states(Checkpoint& checkpoint) const {
  const std::vector<std::string> names = guard_states();
  std::erase_if(checkpoint.fields, [&](const Checkpoint::Entry& entry) {
    return std::ranges::count(names, entry.info.name) > 0;
  });
}

bool FiniteCheck::passes(const Simulation& simulation, std::int64_t max_steps) {
  if (simulation.read(guard_probe).scalar() != 0) return false;
  const Status status = simulation.status();
  finite_until_ = status.time;

  // A check costs a round trip and less than one launch, so checks this far apart cost little.
  constexpr std::int64_t min_launches = 32;
  constexpr double seconds_between = 0.05;
  const double steps_per_second =
      static_cast<double>(status.steps) / std::max(status.stepping_seconds, 1e-6);
  const auto launches =
      static_cast<std::int64_t>(seconds_between * steps_per_second) / status.steps_per_launch;
  next_check_ =
      status.time + std::min(std::max(launches, min_launches) * status.steps_per_launch, max_steps);
  if (guard_ == Guard::persist) replay_.refresh(simulation);
  return true;
}

/// Repeats the steps since the last check that passed, recording the guard at each. Returns the
/// first time with a non-finite state, and leaves the simulation at that time.
std::int64_t FiniteCheck::first_bad_time(const Simulation& simulation) const {
  const std::int64_t bad = simulation.time();
  if (finite_until_ < 0) return bad;
  replay_.go_to(simulation, finite_until_);
  const Reply guards =
      simulation.submit({.steps = bad - finite_until_, .recordings = {{guard_probe, 1}}}).get();
  const auto first = std::ranges::find_if(
      guards.recordings[0], [](const Sample& sample) { return sample.value.scalar() != 0; });
  if (first == guards.recordings[0].end())
    throw Error(
        fmt::format("a state was not finite by step {}, but was in a replay; does a user's kernel "
                    "vary, or was a param or state changed during the run?",
                    bad));
  replay_.go_to(simulation, first->time);
  return first->time;
}

RunResult FiniteCheck::locate(const Simulation& simulation) const {
  const std::int64_t time =
      guard_ == Guard::persist
          ? first_bad_time(simulation)
          : simulation.time() - std::llround(simulation.read(guard_counter).scalar());
  for (std::size_t k = 0; k < circuit_->range_checks.size(); ++k) {
    const detail::RangeCheck& check = circuit_->range_checks[k];
    if (simulation.read(range_probe(k)).scalar() == 0) continue;
    return {time, RunResult::End::non_finite,
            RunResult::NonFinite{.field = check.name, .value = INFINITY},
            fmt::format("at step {}, {}", time, describe(check))};
  }
  std::optional<RunResult::NonFinite> found;
  for (const FieldInfo& field : simulation.fields()) {
    if (field.role == FieldRole::state && !found) found = first_non_finite(field, simulation);
  }
  if (!found) found = RunResult::NonFinite{.value = NAN};
  return {
      time, RunResult::End::non_finite, found,
      fmt::format("at step {}, {}{}", time, describe(*found), describe_range(*found, *circuit_))};
}

}  // namespace pinion::runner
