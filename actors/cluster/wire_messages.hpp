// The messages between the nodes of a session, apart from halos, which are never serialised.
#pragma once

#include <map>

#include "actors/base/protocol.hpp"
#include "actors/cluster/cluster_device.hpp"
#include "actors/transport/transport.hpp"

namespace pinion::actors {

/// Returns the version that both ends of a connection must have. It includes the release, because a
/// plan is valid only in the release that made it, and CAF's, because no test mixes those. Raise
/// its number when a message or the serialisation of a plan changes.
std::string protocol_version();

struct DeviceQuery {
  /// The node that is asked, which the reply repeats.
  Node node = 0;
  Schedule schedule = Schedule::automatic;
  bool wants_speeds = false;
};

struct DeviceReply {
  Node node = 0;
  std::vector<ClusterDevice> devices{};
  /// The error message, if the worker could not query its devices.
  std::string failure{};
  /// Whether the cause is in what the user has given the worker.
  bool is_bad_input = false;
};

struct ShardAssignment {
  std::uint32_t member = 0;
  /// The device's number in the worker.
  unsigned device = 0;
  std::shared_ptr<const Plan> shard{};
};

/// Tells a worker to start a member for each of its shards.
struct StartShards {
  std::map<std::string, std::string> switches{};
  /// The address of each node.
  std::vector<std::string> addresses{};
  /// The node number of the receiving worker.
  Node node = 0;
  /// The node of each member.
  std::vector<Node> nodes{};
  std::vector<ShardAssignment> assignments{};
};

/// Returns the compile and profiling switches that are sent to workers. For all other switches, a
/// worker uses its own values.
std::map<std::string, std::string> switches_for_workers(const Config& config);

struct MemberBatch {
  std::uint32_t member = 0;
  Batch batch{};
};

struct MemberEvent {
  std::uint32_t member = 0;
  std::variant<BatchDone, DeviceFailed> event{};
  /// When the message was sent, on the same clock as its spans.
  double clock = 0;
};

/// Asks node 0 for the piece of a table that the receive with this number needs.
struct TableRequest {
  std::uint32_t number = 0;
};

using WireMessage =
    std::variant<DeviceQuery, DeviceReply, StartShards, MemberBatch, MemberEvent, TableRequest>;

std::string serialise(const WireMessage& message);
WireMessage deserialise_message(std::string bytes);

}  // namespace pinion::actors
