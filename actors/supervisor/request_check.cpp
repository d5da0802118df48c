#include "actors/supervisor/request_check.hpp"

#include <algorithm>

#include "actors/supervisor/checkpoints.hpp"
#include "core/fields/checkpoint_entry.hpp"
#include "core/fields/planes.hpp"
#include "core/support/messages.hpp"

namespace pinion::actors {
namespace {

using optimizer::NamedField;

void add_writes(const NamedField& field, const Array& value, const Plan& plan,
                std::vector<WritePlane>& writes) {
  std::vector<Array> planes = split_planes(value, field.info.type, plan.circuit.target.precision);
  for (std::size_t k = 0; k < planes.size(); ++k)
    writes.push_back({field.planes[k], std::move(planes[k])});
}

const NamedField& writable(const std::string& name, const Plan& plan) {
  const NamedField& field = plan.circuit.fields[find_field(name, plan)];
  if (field.info.role != FieldRole::state && field.info.role != FieldRole::sensor)
    reject("write changes a state or sensor, but '{}' is a {}", name, to_string(field.info.role));
  return field;
}

bool lies_within(const StridedBox& box, const Shape& shape) {
  const auto& [origin, counts, strides] = box;
  if (shape.empty() || origin.size() != shape.size() || counts.size() != shape.size() ||
      strides.size() != shape.size())
    return false;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (origin[axis] < 0 || origin[axis] >= shape[axis] || counts[axis] < 1 || strides[axis] < 1 ||
        strides[axis] > shape[axis] ||
        counts[axis] - 1 > (shape[axis] - 1 - origin[axis]) / strides[axis])
      return false;
  }
  return true;
}

ReadField checked_window(const Window& window, const Plan& plan) {
  const std::uint32_t number = find_field(window.field, plan);
  const FieldType& type = plan.circuit.fields[number].info.type;
  StridedBox part{window.origin, window.counts, window.strides};
  if (!lies_within(part, type.shape)) {
    reject("a window of {} points, {} apart from {}, does not lie within '{}', a {}",
           to_string(part.counts), to_string(part.strides), to_string(part.origin), window.field,
           to_string(type));
  }
  if (is_packed(type))
    part = {joined({0}, part.origin), joined({type.components()}, part.counts),
            joined({1}, part.strides)};
  return {.field = number, .part = std::move(part)};
}

void add_checkpoint_reads(const optimizer::KernelCircuit& circuit, bool omits_large_states,
                          CheckedRequest& checked) {
  const std::vector<std::uint32_t> stored = stored_fields(circuit);
  for (std::size_t entry = 0; entry < stored.size(); ++entry) {
    const FieldInfo& field = circuit.fields[stored[entry]].info;
    if (omits_large_states && is_large_state(field, circuit.target.precision)) continue;
    checked.reads.push_back(stored[entry]);
    checked.entries_read.push_back(entry);
  }
}

void add_parts(const std::shared_ptr<const Checkpoint::Entry>& entry, Precision precision,
               RestorePoint& start) {
  for (const Box& box : boxes_of(entry->info.type, precision))
    start.parts.emplace_back([=] {
      return Patch{entry->info.name, box.first, read_box(*entry, box)};
    });
}

void add_restore(const std::shared_ptr<const Checkpoint>& checkpoint, const Plan& plan,
                 CheckedRequest& checked) {
  check_fit(*checkpoint, plan.circuit);
  checked.reset = true;
  RestorePoint& start = checked.restore_point.emplace(RestorePoint{checkpoint->time});
  start.positions.resize(plan.circuit.sensors.size());
  for (const Checkpoint::Entry& entry : checkpoint->fields) {
    const auto& [info, value, position, read_rows] = entry;
    check_entry(entry);
    const std::uint32_t number = find_field(info.name, plan);
    if (info.role == FieldRole::param) {
      checked.sets.emplace(info.name, value);
    } else if (read_rows) {
      add_parts({checkpoint, &entry}, checkpoint->precision, start);
    } else {
      add_writes(plan.circuit.fields[number], value, plan, start.writes);
    }
    for (std::size_t k = 0; k < start.positions.size(); ++k) {
      if (plan.circuit.sensors[k].field == number) start.positions[k] = position;
    }
  }
}

}  // namespace

std::uint32_t find_field(const std::string& name, const Plan& plan) {
  const std::vector<NamedField>& fields = plan.circuit.fields;
  const auto found = std::ranges::find_if(
      fields, [&](const NamedField& field) { return field.info.name == name; });
  if (found != fields.end() && !name.empty())
    return static_cast<std::uint32_t>(found - fields.begin());
  std::vector<FieldInfo> infos;
  for (const NamedField& field : fields) infos.push_back(field.info);
  detail::reject_unknown_field(name, infos);
}

std::vector<WritePlane> param_writes(const ParamValues& values, const Plan& plan) {
  std::vector<WritePlane> writes;
  for (const auto& [name, value] : values)
    add_writes(plan.circuit.fields[find_field(name, plan)], value, plan, writes);
  return writes;
}

std::vector<WritePlane> patch_writes(const Patch& patch, const Plan& plan) {
  NamedField box = writable(patch.field, plan);
  const FieldType whole = box.info.type;
  const Shape& sides = patch.values.shape();
  const auto axes = std::min(std::ssize(sides), std::ssize(whole.shape));
  box.info.type.shape = {sides.begin(), sides.begin() + axes};
  if (!lies_within({patch.origin, box.info.type.shape, Shape(axes, 1)}, whole.shape)) {
    reject("a patch of shape {} at {} does not lie within '{}', a {}", to_string(sides),
           to_string(patch.origin), patch.field, to_string(whole));
  }
  expect_array("the patch", box.info.type, patch.values);
  std::vector<WritePlane> writes;
  add_writes(box, patch.values, plan, writes);
  for (WritePlane& write : writes)
    write.origin = joined(Shape(is_packed(whole) ? 1 : 0), patch.origin);
  return writes;
}

std::string describe(const Request& request) {
  std::vector<std::string> parts;
  for (const auto& [name, value] : request.sets) parts.push_back("set " + name);
  if (request.reset || request.restore) parts.emplace_back(request.restore ? "restore" : "reset");
  for (const auto& [name, value] : request.writes) parts.push_back("write " + name);
  for (const auto& [name, value] : request.copies) parts.push_back("copy into " + name);
  if (!request.patches.empty()) parts.push_back("patch " + request.patches[0].field);
  if (request.time) parts.push_back(fmt::format("go to time {}", *request.time));
  if (request.steps != 0) parts.push_back(fmt::format("step {}", request.steps));
  for (const auto& [name, every] : request.recordings)
    parts.push_back(fmt::format("record {}@{}", name, every));
  for (const std::string& name : request.reads) parts.push_back("read " + name);
  for (const Window& window : request.windows) parts.push_back("read a window of " + window.field);
  for (const std::string& name : request.keeps) parts.push_back("keep " + name);
  if (request.checkpoint) parts.emplace_back("checkpoint");
  if (request.run) parts.emplace_back("run");
  return parts.empty() ? "wait" : fmt::to_string(fmt::join(parts, "; "));
}

CheckedRequest check_request(const Request& request, const Compiled& compiled,
                             const ParamValues& params, bool omits_large_states) {
  const Plan& plan = *compiled.plan;
  if (request.steps < 0) reject("the number of steps cannot be negative, but is {}", request.steps);
  CheckedRequest checked{.sets = request.sets,
                         .reset = request.reset,
                         .steps = request.steps,
                         .checkpoint = request.checkpoint,
                         .run = request.run,
                         .time = request.time};
  if (request.time.value_or(0) < 0) reject("the time cannot be negative, but is {}", *request.time);
  if (request.time > std::int64_t{1} << 62)
    reject("the time cannot be moved past 2^62, but is {}", *request.time);
  if (request.time && (!plan.circuit.sensors.empty() || !plan.circuit.actuators.empty()))
    reject("the clock of a circuit with a connected sensor or an actuator cannot be moved");
  for (const auto& [name, value] : request.sets) {
    const FieldInfo& field = plan.circuit.fields[find_field(name, plan)].info;
    if (field.role != FieldRole::param)
      reject("set changes a param, but '{}' is a {}", name, to_string(field.role));
    expect_array("'" + name + "'", field.type, value);
  }
  if (request.restore) add_restore(request.restore, plan, checked);
  if (!checked.sets.empty() && !compiled.requirements.is_empty()) {
    ParamValues after = checked.sets;
    after.insert(params.begin(), params.end());
    compiled.requirements.check(after);
  }
  for (const auto& [name, value] : request.writes) {
    const NamedField& field = writable(name, plan);
    expect_array("'" + name + "'", field.info.type, value);
    add_writes(field, value, plan, checked.writes);
  }
  for (const auto& [name, stored] : request.copies) {
    const NamedField& field = writable(name, plan);
    if (stored.type() != field.info.type)
      reject("'{}' is a {}, but the stored array is a {}", name, to_string(field.info.type),
             to_string(stored.type()));
    for (std::size_t k = 0; k < field.planes.size(); ++k)
      checked.writes.push_back({.target = field.planes[k], .stored = stored.planes()[k]});
  }
  for (const Patch& patch : request.patches)
    std::ranges::move(patch_writes(patch, plan), std::back_inserter(checked.writes));
  for (const auto& [name, every] : request.recordings) {
    if (every < 1)
      reject("the interval for recording '{}' must be 1 or more, but is {}", name, every);
    checked.recordings.push_back({find_field(name, plan), every});
  }
  for (const std::string& name : request.reads) checked.reads.push_back(find_field(name, plan));
  for (const std::string& name : request.keeps) checked.keeps.push_back(find_field(name, plan));
  for (const Window& window : request.windows)
    checked.windows.push_back(checked_window(window, plan));
  if (request.checkpoint) add_checkpoint_reads(plan.circuit, omits_large_states, checked);
  return checked;
}

}  // namespace pinion::actors
