// What the processes of one simulation say to each other. Each is a node; the supervisor's is node
// 0.
#pragma once

#include <map>

#include "actors/base/protocol.hpp"
#include "actors/cluster/cluster_device.hpp"

namespace pinion::actors {

/// Peers must have the same. A plan is that of one release, so the release is part of it.
std::string protocol_version();

struct DeviceQuery {
  Schedule schedule = Schedule::automatic;
  bool wants_speeds = false;
};

struct DeviceReply {
  std::vector<ClusterDevice> devices{};
  /// Empty unless the worker could not ask its devices.
  std::string failure{};
};

struct ShardAssignment {
  std::uint32_t member = 0;
  /// Its number in the worker.
  unsigned device = 0;
  std::shared_ptr<const Plan> shard{};
};

/// Has a worker start its members.
struct StartShards {
  std::map<std::string, std::string> switches{};
  /// By node.
  std::vector<std::string> addresses{};
  /// The worker's own.
  std::uint32_t node = 0;
  /// By member.
  std::vector<std::uint32_t> nodes{};
  std::vector<ShardAssignment> assignments{};
};

/// Those that decide how kernels are built and timed. All others are the worker's own.
std::map<std::string, std::string> switches_for_workers(const Config& config);

struct MemberBatch {
  std::uint32_t member = 0;
  Batch batch{};
};

struct MemberEvent {
  std::uint32_t member = 0;
  std::variant<BatchDone, DeviceFailed> event{};
  /// When it was sent, on the clock of its spans.
  double clock = 0;
};

using WireMessage =
    std::variant<DeviceQuery, DeviceReply, StartShards, MemberBatch, MemberEvent, HaloMessages>;

std::string serialise(const WireMessage& message);
WireMessage deserialise_message(std::string bytes);

}  // namespace pinion::actors
