#include "actors/cluster/wire_messages.hpp"

#include <fmt/format.h>

#include <cereal/types/map.hpp>
#include <pinion/version.hpp>
#include <sstream>

#include "allocation/serialise.hpp"

namespace pinion {

namespace detail {
/// A group of devices takes and makes no stored plane, so every such pointer is null.
template <class Archive>
void save(Archive& /*archive*/, const std::shared_ptr<const StoredPlane>& /*plane*/) {}
template <class Archive>
void load(Archive& /*archive*/, std::shared_ptr<const StoredPlane>& /*plane*/) {}
}  // namespace detail

SERIALISE_MEMBERS(DeviceInfo, number, kind, name, platform, platform_vendor, driver, compute_units,
                  memory_bytes, has_doubles, has_out_of_order_queues, extensions)
SERIALISE_MEMBERS(RunPhase, phase, time, count, is_timing_run)
SERIALISE_MEMBERS(RunTasks, phase, time, tasks, ends_phase)
SERIALISE_MEMBERS(WritePlane, target, values, origin, stored)
SERIALISE_MEMBERS(StridedBox, origin, counts, strides)
SERIALISE_MEMBERS(ReadField, field, time, is_computed, part, stays_on_device)
SERIALISE_MEMBERS(ReadPlane, source, part)
SERIALISE_MEMBERS(Transfer, channel, slot, planes)
SERIALISE_MEMBERS(TaskRun, phase, task, time)
SERIALISE_MEMBERS(Span, track, label, task, start, end)
SERIALISE_MEMBERS(BatchResult, planes, launches, spans, sent, kept)
SERIALISE_MEMBERS(SendHalo, phase, task)
SERIALISE_MEMBERS(ReceiveHalo, phase, task, bytes)

/// Only the commands and results between a shard and its own device have such bytes.
template <class Archive>
void serialize(Archive& /*archive*/, SharedBytes& /*bytes*/) {}

// The only arrays that are sent are planes, so their elements are always real.
template <class Archive>
void save(Archive& archive, const Array& plane) {
  archive(plane.shape(), plane.precision(),
          cereal::binary_data(plane.bytes().data(), plane.bytes().size()));
}

template <class Archive>
void load(Archive& archive, Array& plane) {
  Shape shape;
  Precision precision{};
  archive(shape, precision);
  plane = Array::zeros(std::move(shape), precision);
  archive(cereal::binary_data(plane.bytes().data(), plane.bytes().size()));
}

namespace actors {

SERIALISE_MEMBERS(TableRequest, number)
SERIALISE_MEMBERS(DeviceFailed, reason, lost_worker, is_endless_loop)
SERIALISE_MEMBERS(DeviceQuery, node, schedule, wants_speeds)
SERIALISE_MEMBERS(DeviceReply, node, devices, failure, is_bad_input)
SERIALISE_MEMBERS(StartShards, switches, addresses, node, nodes, assignments)
SERIALISE_MEMBERS(MemberBatch, member, batch)
SERIALISE_MEMBERS(MemberEvent, member, event, clock)

template <class Archive>
void serialize(Archive& archive, BatchDone& done) {
  archive(done.result, done.seconds, done.build_seconds);
}

template <class Archive>
void serialize(Archive& archive, ClusterDevice& cluster_device) {
  archive(cluster_device.device.info, cluster_device.device.largest_buffer_bytes,
          cluster_device.device.has_subnormals, cluster_device.for_f32, cluster_device.for_f64,
          cluster_device.speed);
}

template <class Archive>
void save(Archive& archive, const ShardAssignment& assignment) {
  archive(assignment.member, assignment.device, allocation::serialise(*assignment.shard));
}

template <class Archive>
void load(Archive& archive, ShardAssignment& assignment) {
  std::string shard;
  archive(assignment.member, assignment.device, shard);
  assignment.shard = std::make_shared<const Plan>(allocation::deserialise(shard));
}

std::string protocol_version() {
  return fmt::format("8 (Pinion {}, CAF {})", version(), PINION_CAF_RELEASE);
}

std::map<std::string, std::string> switches_for_workers(const Config& config) {
  std::map<std::string, std::string> switches{{"profile", is_timed(config) ? "true" : "false"}};
  for (const char* name : {"device-timeout", "fast-math", "fast-division", "enable-doubles",
                           "enable-atomic32", "enable-atomic64", "enable-byte-writes"})
    switches[name] = config.get(name);
  return switches;
}

std::string serialise(const WireMessage& message) {
  std::ostringstream stream;
  cereal::PortableBinaryOutputArchive{stream}(message);
  return std::move(stream).str();
}

WireMessage deserialise_message(std::string bytes) {
  std::istringstream stream(std::move(bytes));
  WireMessage message;
  cereal::PortableBinaryInputArchive{stream}(message);
  return message;
}

}  // namespace actors
}  // namespace pinion
