#include "actors/cluster/letters.hpp"

#include <fmt/format.h>

#include <cereal/types/map.hpp>
#include <pinion/version.hpp>
#include <sstream>

#include "allocation/serialise.hpp"

namespace pinion {

SERIALISE_MEMBERS(DeviceInfo, number, kind, name, platform, platform_vendor, driver, compute_units,
                  memory_bytes, has_doubles, has_out_of_order_queues, extensions)
SERIALISE_MEMBERS(RunPhase, phase, time, count, is_timing_run)
SERIALISE_MEMBERS(RunTasks, phase, time, tasks, ends_phase)
SERIALISE_MEMBERS(WritePlane, target, values, origin)
SERIALISE_MEMBERS(StridedBox, origin, counts, strides)
SERIALISE_MEMBERS(ReadField, field, time, is_computed, part)
SERIALISE_MEMBERS(ReadPlane, source, part)
SERIALISE_MEMBERS(Transfer, channel, slot, planes)
SERIALISE_MEMBERS(TaskRun, phase, task, time)
SERIALISE_MEMBERS(Span, track, label, task, start, end)
SERIALISE_MEMBERS(BatchResult, planes, launches, spans, sent)
SERIALISE_MEMBERS(SendRows, source, rows)
SERIALISE_MEMBERS(ReceiveRows, target, rows, bytes)

template <class Archive>
void save(Archive& archive, const RowBytes& rows) {
  archive(rows.size, cereal::binary_data(rows.data.get(), rows.size));
}

template <class Archive>
void load(Archive& archive, RowBytes& rows) {
  archive(rows.size);
  const auto bytes = std::make_shared<std::vector<std::byte>>(rows.size);
  archive(cereal::binary_data(bytes->data(), rows.size));
  rows.data = {bytes, bytes->data()};
}

// Only planes travel, and these are real.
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

SERIALISE_MEMBERS(Parcel, number, bytes)
SERIALISE_MEMBERS(Parcels, to, all)
SERIALISE_MEMBERS(DeviceFailed, reason, lost_worker)
SERIALISE_MEMBERS(Inquiry, schedule, wants_speeds)
SERIALISE_MEMBERS(Offer, stations, failure)
SERIALISE_MEMBERS(Enlistment, switches, addresses, node, nodes, assignments)
SERIALISE_MEMBERS(ForMember, member, batch)
SERIALISE_MEMBERS(FromMember, member, news, clock)

template <class Archive>
void serialize(Archive& archive, BatchDone& done) {
  archive(done.result, done.seconds, done.build_seconds);
}

template <class Archive>
void serialize(Archive& archive, Station& station) {
  archive(station.device.info, station.device.largest_buffer_bytes, station.for_f32,
          station.for_f64, station.speed);
}

template <class Archive>
void save(Archive& archive, const Assignment& assignment) {
  archive(assignment.member, assignment.device, allocation::serialise(*assignment.share));
}

template <class Archive>
void load(Archive& archive, Assignment& assignment) {
  std::string share;
  archive(assignment.member, assignment.device, share);
  assignment.share = std::make_shared<const Plan>(allocation::deserialise(share));
}

std::string protocol_version() { return fmt::format("1 (Pinion {})", version()); }

std::map<std::string, std::string> switches_for_workers(const Config& config) {
  std::map<std::string, std::string> switches{{"profile", is_timed(config) ? "true" : "false"}};
  for (const char* name : {"device-timeout", "fast-math", "enable-doubles", "enable-atomic32",
                           "enable-atomic64", "enable-byte-writes"})
    switches[name] = config.get(name);
  return switches;
}

std::string serialise(const Letter& letter) {
  std::ostringstream stream;
  cereal::PortableBinaryOutputArchive{stream}(letter);
  return std::move(stream).str();
}

Letter deserialise_letter(std::string bytes) {
  std::istringstream stream(std::move(bytes));
  Letter letter;
  cereal::PortableBinaryInputArchive{stream}(letter);
  return letter;
}

}  // namespace actors
}  // namespace pinion
