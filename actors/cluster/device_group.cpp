#include "actors/cluster/device_group.hpp"

#include <algorithm>
#include <map>
#include <tuple>

#include "actors/device/interpreter_executor.hpp"
#include "core/fields/planes.hpp"

namespace pinion::actors {
namespace {

using optimizer::all_rows;
using optimizer::with_rows;

/// Returns the rows of `box`, numbered within the box, that lie in the given rows of its plane.
Rows rows_within(const StridedBox& box, const Rows& rows) {
  if (box.counts.empty()) return rows;
  const auto index_of = [&](std::int64_t row) {
    return std::clamp<std::int64_t>(ceil_div(row - box.origin[0], box.strides[0]), 0,
                                    box.counts[0]);
  };
  return {index_of(rows.first), index_of(rows.end()) - index_of(rows.first)};
}

Array slice_rows(const Array& whole, const Rows& rows) {
  Array part = Array::zeros(with_rows(whole.shape(), rows.count), whole.precision());
  const std::size_t row_bytes = part.bytes().size() / rows.count;
  std::ranges::copy(whole.bytes().subspan(rows.first * row_bytes, part.bytes().size()),
                    part.bytes().begin());
  return part;
}

Array concatenate_rows(std::vector<Array> parts, const Shape& shape) {
  if (parts.size() == 1) return std::move(parts[0]);
  Array whole = Array::zeros(shape, parts[0].precision());
  auto next = whole.bytes().begin();
  for (Array& part : parts) next = std::ranges::copy(std::exchange(part, {}).bytes(), next).out;
  return whole;
}

}  // namespace

DeviceGroup::DeviceGroup(const Plan& whole, const Distribution& distribution)
    : whole_(whole),
      distribution_(distribution),
      memory_(make_channel_memory(whole.circuit)),
      results_(distribution.devices.size()) {}

std::vector<Batch> DeviceGroup::divide(Batch batch) {
  parts_.assign(results_.size(), {});
  pending_fields_.emplace_back();
  for (Command& command : batch)
    std::visit([&](const auto& one) { divide(one); }, std::exchange(command, {}));
  return std::move(parts_);
}

void DeviceGroup::add_to_all(const Command& command) {
  for (Batch& part : parts_) part.push_back(command);
}

void DeviceGroup::divide(const WritePlane& write) {
  if (whole_.circuit.registers[write.target].is_by_value) return add_to_all(write);
  const Shape& sides = write.values.shape();
  const StridedBox box{write.origin.empty() ? Shape(sides.size()) : write.origin, sides,
                       Shape(sides.size(), 1)};
  for (std::size_t member = 0; member < parts_.size(); ++member) {
    const Rows rows =
        rows_within(box, distribution_.partitioning.layout.owners[write.target][member]);
    if (rows.count == 0) continue;
    Shape origin = box.origin;
    if (!origin.empty()) origin[0] += rows.first;
    parts_[member].emplace_back(
        WritePlane{write.target, slice_rows(write.values, rows), std::move(origin)});
  }
}

void DeviceGroup::divide(const ReadField& read) {
  if (const std::optional<RunPhase> observe = run_of(read, whole_)) add_to_all(*observe);
  PendingField& field = pending_fields_.back().emplace_back();
  for (RegisterId id : whole_.circuit.fields[read.field].planes)
    field.planes.push_back(add_plane_reads(id, read.part));
}

void DeviceGroup::divide(const Transfer& transfer) {
  if (whole_.circuit.channels[transfer.channel].is_inbound) {
    std::vector<Array> planes = split_planes(view_of(transfer), whole_.circuit.target.precision);
    for (std::size_t k = 0; k < planes.size(); ++k)
      divide(WritePlane{transfer.planes[k], std::move(planes[k])});
    return;
  }
  PendingField& field = pending_fields_.back().emplace_back(PendingField{.transfer = transfer});
  for (RegisterId id : transfer.planes) field.planes.push_back(add_plane_reads(id, {}));
}

/// Adds a read for each member that owns rows of `part`. A box without axes means the whole plane.
DeviceGroup::PendingRead DeviceGroup::add_plane_reads(RegisterId id, StridedBox part) {
  const Shape& shape = whole_.circuit.registers[id].shape;
  if (part.counts.empty()) part = StridedBox::band(shape, all_rows(shape));
  PendingRead pending{part.counts};
  for (std::size_t member = 0; member < parts_.size(); ++member) {
    const Rows rows = rows_within(part, distribution_.partitioning.layout.owners[id][member]);
    if (rows.count == 0) continue;
    StridedBox own{part.origin, with_rows(part.counts, rows.count), part.strides};
    if (!shape.empty()) own.origin[0] += rows.first * part.strides[0];
    parts_[member].emplace_back(ReadPlane{id, std::move(own)});
    pending.members.push_back(member);
  }
  return pending;
}

View DeviceGroup::view_of(const Transfer& transfer) const {
  const optimizer::Channel& channel = whole_.circuit.channels[transfer.channel];
  return {channel.type, channel.encoding, memory_[transfer.channel][transfer.slot].get()};
}

std::optional<BatchDone> DeviceGroup::join(std::size_t member, BatchDone done) {
  results_[member].push_back(std::move(done));
  if (std::ranges::any_of(results_, &std::deque<BatchDone>::empty)) return std::nullopt;
  std::vector<BatchDone> results;
  BatchDone whole;
  double longest = 0;
  for (std::deque<BatchDone>& queue : results_) {
    const BatchDone& member_result = results.emplace_back(std::move(queue.front()));
    queue.pop_front();
    // The time that one member waits for another's programs to build does not count as stepping.
    longest = std::max(longest, member_result.seconds + member_result.build_seconds);
    whole.build_seconds = std::max(whole.build_seconds, member_result.build_seconds);
    whole.result.launches += member_result.result.launches;
  }
  whole.seconds = longest - whole.build_seconds;
  whole.thread = results[0].thread;
  whole.result.spans = join_spans(results);

  std::vector<std::size_t> taken(results.size());
  for (const PendingField& field : pending_fields_.front()) {
    std::vector<Array> planes;
    for (const auto& [counts, members] : field.planes) {
      std::vector<Array> parts;
      for (std::size_t one : members)
        parts.push_back(std::move(results[one].result.planes.at(taken[one]++)));
      planes.push_back(concatenate_rows(std::move(parts), counts));
    }
    if (field.transfer) {
      join_planes(planes, view_of(*field.transfer));
    } else {
      std::ranges::move(planes, std::back_inserter(whole.result.planes));
    }
  }
  pending_fields_.pop_front();
  return whole;
}

/// Returns each member's launches, for the trace, and one span for each task with the time of its
/// slowest member, for the profile.
Spans DeviceGroup::join_spans(std::vector<BatchDone>& results) const {
  using Run = std::tuple<std::int64_t, PhaseId, std::size_t>;
  Spans spans;
  std::map<Run, Span> slowest;
  for (std::size_t member = 0; member < results.size(); ++member) {
    std::map<Run, Span> sums;
    for (Span& span : results[member].result.spans) {
      if (const std::optional<TaskRun> run = std::exchange(span.task, std::nullopt)) {
        const Span none{"all devices", {}, run, span.start, span.start};
        sums.try_emplace({run->time, run->phase, run->task}, none).first->second.end +=
            span.seconds();
        span.label = whole_.circuit.name_of(whole_.circuit.phases[run->phase].tasks[run->task]);
      }
      if (!span.is_building())
        span.track = distribution_.devices[member].name() + ": " + span.track;
      spans.push_back(std::move(span));
    }
    for (const auto& [run, sum] : sums) {
      if (sum.seconds() >= slowest[run].seconds()) slowest[run] = sum;
    }
  }
  for (auto& [run, span] : slowest) spans.push_back(std::move(span));
  return spans;
}

}  // namespace pinion::actors
