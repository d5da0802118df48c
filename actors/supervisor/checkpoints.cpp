#include "actors/supervisor/checkpoints.hpp"

#include <algorithm>

#include "core/support/messages.hpp"

namespace pinion::actors {
namespace {

std::string describe(const FieldInfo& field) {
  return fmt::format("the {} '{}', a {}", to_string(field.role), field.name, to_string(field.type));
}

}  // namespace

std::vector<std::uint32_t> stored_fields(const optimizer::KernelCircuit& circuit) {
  std::vector<std::uint32_t> numbers;
  for (std::uint32_t number = 0; number < circuit.fields.size(); ++number) {
    // Unnamed states are left out. Each lags an actuator's field, and the next step recomputes it.
    const FieldInfo& field = circuit.fields[number].info;
    if (field.role != FieldRole::probe && !field.name.empty()) numbers.push_back(number);
  }
  return numbers;
}

void check_fit(const Checkpoint& checkpoint, const optimizer::KernelCircuit& circuit) {
  constexpr std::string_view verdict = "the checkpoint is of another model, or of other consts";
  std::map<std::string, FieldInfo> wanted;
  for (std::uint32_t number : stored_fields(circuit))
    wanted[circuit.fields[number].info.name] = circuit.fields[number].info;
  for (const Checkpoint::Entry& entry : checkpoint.fields) {
    const FieldInfo& info = entry.info;
    const auto own = wanted.extract(info.name);
    if (!own) reject("{}: it has {}, which the model lacks", verdict, describe(info));
    if (own.mapped().role != info.role || own.mapped().type != info.type)
      reject("{}: it has {}, but the model has {}", verdict, describe(info),
             describe(own.mapped()));
    if (entry.position < 0)
      reject("the checkpoint has the position {} for '{}'", entry.position, info.name);
  }
  if (!wanted.empty()) reject("{}: it lacks {}", verdict, describe(wanted.begin()->second));
  if (checkpoint.precision != circuit.target.precision) {
    reject("the checkpoint has the precision {}, but the simulation {}",
           to_string(checkpoint.precision), to_string(circuit.target.precision));
  }
  if (checkpoint.time < 0) reject("the checkpoint has the time {}", checkpoint.time);
}

}  // namespace pinion::actors
