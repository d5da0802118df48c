#include "apps/cli/finite_check.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "core/fields/encoding.hpp"

namespace pinion::cli {
namespace {

/// Empty if all of it is finite.
std::string describe_first(const FieldInfo& field, const Array& values) {
  const auto is_finite = [](std::complex<double> z) {
    return std::isfinite(z.real()) && std::isfinite(z.imag());
  };
  std::size_t at = 0;
  while (at < values.size() && is_finite(values.complex_at(at))) ++at;
  if (at == values.size()) return {};
  const std::complex<double> z = values.complex_at(at);
  const double odd = std::isfinite(z.real()) ? z.imag() : z.real();
  const Shape position = position_at(static_cast<std::int64_t>(at), values.shape());
  return fmt::format("the state '{}' is {}{}", field.name,
                     std::isnan(odd) ? "NaN" : (odd > 0 ? "infinity" : "-infinity"),
                     position.empty() ? "" : " at " + to_string(position));
}

}  // namespace

FiniteCheck::FiniteCheck(Circuit& circuit, Guard guard, std::shared_ptr<Checkpoint> resumed)
    : guard_(guard) {
  add_finite_guard(circuit, guard);
  if (resumed && guard == Guard::freeze)
    resumed->fields.push_back({{guard_counter, FieldRole::state, {}}});
  if (guard == Guard::stick) snapshot_ = std::move(resumed);
  // A guess, until one has been timed.
  constexpr double bytes_a_second = 1e9;
  for (const FieldInfo& field : circuit.fields()) {
    if (field.role != FieldRole::probe)
      snapshot_seconds_ +=
          static_cast<double>(encoded_bytes(field.type, Encoding::f32)) / bytes_a_second;
  }
}

void FiniteCheck::clean(Checkpoint& checkpoint) {
  std::erase_if(checkpoint.fields,
                [](const Checkpoint::Entry& entry) { return entry.info.name == guard_counter; });
}

bool FiniteCheck::passes(const Simulation& simulation, std::int64_t max_steps) {
  if (simulation.read(guard_probe).scalar() != 0) return false;
  const Status status = simulation.status();
  good_until_ = status.time;

  // A look costs less than a launch, and a round trip.
  constexpr std::int64_t min_launches = 32;
  constexpr double seconds_between = 0.05;
  const double steps_a_second =
      static_cast<double>(status.steps) / std::max(status.stepping_seconds, 1e-6);
  const auto launches =
      static_cast<std::int64_t>(seconds_between * steps_a_second) / status.steps_per_launch;
  due_ =
      status.time + std::min(std::max(launches, min_launches) * status.steps_per_launch, max_steps);

  // Snapshots take a fiftieth of the time at most. That is also how long a replay can take.
  if (guard_ == Guard::stick && since_snapshot_.seconds() > std::max(50 * snapshot_seconds_, 1.0)) {
    const Stopwatch taking;
    snapshot_.reset();
    snapshot_ = std::make_shared<const Checkpoint>(simulation.checkpoint());
    snapshot_seconds_ = taking.seconds();
    since_snapshot_ = {};
  }
  return true;
}

void FiniteCheck::rewind_and_step(const Simulation& simulation, std::int64_t time) const {
  simulation
      .submit(
          {.reset = true, .restore = snapshot_, .steps = time - (snapshot_ ? snapshot_->time : 0)})
      .get();
}

/// Goes through the steps since the last good look one by one, and then back to the first bad one.
std::int64_t FiniteCheck::replay(const Simulation& simulation) const {
  const std::int64_t bad = simulation.time();
  if (good_until_ < 0) return bad;
  rewind_and_step(simulation, good_until_);
  const Reply looks =
      simulation.submit({.steps = bad - good_until_, .recordings = {{guard_probe, 1}}}).get();
  const auto first = std::ranges::find_if(
      looks.recordings[0], [](const Sample& look) { return look.value.scalar() != 0; });
  if (first == looks.recordings[0].end())
    throw Error(fmt::format(
        "a state was not finite by step {}, but was in a replay; does a user's kernel vary?", bad));
  rewind_and_step(simulation, first->time);
  return first->time;
}

BlowUp FiniteCheck::locate(const Simulation& simulation) const {
  const std::int64_t time =
      guard_ == Guard::stick
          ? replay(simulation)
          : simulation.time() - std::llround(simulation.read(guard_counter).scalar());
  std::string found;
  for (const FieldInfo& field : simulation.fields()) {
    if (field.role == FieldRole::state && found.empty())
      found = describe_first(field, simulation.read(field.name));
  }
  return {time, fmt::format("at step {}, {}", time, found)};
}

}  // namespace pinion::cli
