#include "actors/cluster/device_group.hpp"

#include <algorithm>
#include <map>
#include <tuple>

#include "actors/device/interpreter_executor.hpp"
#include "core/fields/planes.hpp"

namespace pinion::actors {
namespace {

/// Returns the points of `box`, numbered within the box, that lie in a region of its plane.
Box points_within(const StridedBox& box, const Region& region) {
  Box points = Box::whole(box.counts);
  for (std::size_t axis = 0; axis < std::min(optimizer::divided_axes, box.counts.size()); ++axis) {
    const auto index_of = [&](std::int64_t position) {
      return std::clamp<std::int64_t>(ceil_div(position - box.origin[axis], box.strides[axis]), 0,
                                      box.counts[axis]);
    };
    points.first[axis] = index_of(region.along(axis).first);
    points.counts[axis] = index_of(region.along(axis).end()) - points.first[axis];
  }
  return points;
}

/// Returns some of a box's points, which are numbered within it, as a box of its plane.
StridedBox part_of(StridedBox box, const Box& points) {
  for (std::size_t axis = 0; axis < box.counts.size(); ++axis)
    box.origin[axis] += points.first[axis] * box.strides[axis];
  box.counts = points.counts;
  return box;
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
  for (Command& command : batch) {
    if (!std::holds_alternative<ReadField>(command)) observed_.reset();
    std::visit([&](const auto& one) { divide(one); }, std::exchange(command, {}));
  }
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
    const Region& own = distribution_.partitioning.layout.owners[write.target][member];
    const Box points = points_within(box, own);
    if (own.is_empty() || element_count(points.counts) == 0) continue;
    parts_[member].emplace_back(
        WritePlane{write.target, values_in(points, write.values), part_of(box, points).origin});
  }
}

void DeviceGroup::divide(const ReadField& read) {
  // A large probe is read in many windows, and computed only for the first.
  const std::pair wanted(read.field, read.time);
  if (const std::optional<RunPhase> observe = run_of(read, whole_);
      observe && std::exchange(observed_, wanted) != wanted)
    add_to_all(*observe);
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

/// Adds a read for each member that owns points of `part`. A box without axes means the whole
/// plane.
DeviceGroup::PendingRead DeviceGroup::add_plane_reads(RegisterId id, StridedBox part) {
  if (part.counts.empty()) part = StridedBox::whole(whole_.circuit.registers[id].shape);
  PendingRead pending{part.counts};
  for (std::size_t member = 0; member < parts_.size(); ++member) {
    const Region& own = distribution_.partitioning.layout.owners[id][member];
    const Box points = points_within(part, own);
    if (own.is_empty() || element_count(points.counts) == 0) continue;
    parts_[member].emplace_back(ReadPlane{id, part_of(part, points)});
    pending.parts.emplace_back(member, points.first);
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
    for (const auto& [counts, parts] : field.planes) {
      Array& plane = planes.emplace_back(
          parts.size() > 1 ? Array::zeros(counts, whole_.circuit.target.precision) : Array{});
      for (const auto& [one, first] : parts) {
        Array part = std::move(results[one].result.planes.at(taken[one]++));
        if (parts.size() > 1) {
          copy_into(plane, first, part);
        } else {
          plane = std::move(part);
        }
      }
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
