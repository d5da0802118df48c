#include "actors/cluster/session.hpp"

#include <fmt/format.h>

#include <set>

#include "actors/cluster/messaging.hpp"
#include "actors/device/device_actor.hpp"

namespace pinion::actors {
namespace {

/// Returns the members with which a shard exchanges rows.
std::set<std::uint32_t> peers_of(const Plan& shard) {
  std::set<std::uint32_t> peers;
  for (const optimizer::Phase& phase : shard.circuit.phases) {
    for (const optimizer::Task& task : phase.tasks) {
      if (task.is_exchange()) peers.insert(task.shard_task->peer);
    }
  }
  return peers;
}

class Session final : public caf::event_based_actor {
 public:
  Session(caf::actor_config& config, WorkerContext worker, Handshake handshake)
      : caf::event_based_actor(config), worker_(std::move(worker)), handshake_(handshake) {}

  caf::behavior make_behavior() override {
    connection_to(0);
    return {[this](const IncomingConnection& incoming) {
              caf::anon_send(connection_to(incoming.node), Accepted{incoming.connection});
            },
            [this](Received& received) {
              try {
                std::visit([&](auto& message) { handle(std::move(message)); }, received.message);
              } catch (const std::exception& error) {
                report(first_member_, DeviceFailed{error.what()});
              }
            },
            [this](DeviceEvent& message) {
              if (auto* done = std::get_if<BatchDone>(&message.event))
                report(message.generation, std::move(*done));
              if (auto* failure = std::get_if<DeviceFailed>(&message.event))
                report(message.generation, std::move(*failure));
            },
            [this](const Disconnected& lost) { on_disconnected(lost); },
            [this](const Quit&) { quit(); }};
  }

  void on_exit() override {
    for (const auto& [number, actor] : std::exchange(members_, {})) caf::anon_send(actor, Quit{});
    for (const auto& [node, actor] : std::exchange(connections_, {})) caf::anon_send(actor, Quit{});
  }

 private:
  const caf::actor& connection_to(std::uint32_t node, const std::string& address_to_dial = {}) {
    caf::actor& connection = connections_[node];
    if (!connection)
      connection = connect_to_node(*worker_.network, address(), handshake_, node, address_to_dial);
    return connection;
  }

  void report(std::uint64_t member, std::variant<BatchDone, DeviceFailed> event) {
    caf::anon_send(connection_to(0), to_send(MemberEvent{static_cast<std::uint32_t>(member),
                                                         std::move(event), clock_seconds()}));
  }

  /// Losing the supervisor ends the session. Losing another worker is only reported, so that the
  /// remaining peers do not take this worker for lost as well.
  void on_disconnected(const Disconnected& lost) {
    if (lost.node == 0 || lost.node >= addresses_.size()) {
      if (!members_.empty())
        worker_.log.explain(Topic::opencl_devices,
                            "a simulation has ended: its supervisor " + lost.reason);
      return quit();
    }
    const std::string& peer = addresses_[lost.node];
    report(first_member_, DeviceFailed{fmt::format("the worker {} was lost: toward {}, it {}", peer,
                                                   addresses_[handshake_.node], lost.reason),
                                       peer});
  }

  void handle(const DeviceQuery& query) {
    Config config = worker_.config;
    config.schedule = query.schedule;
    DeviceReply reply;
    try {
      for (const opencl::Device& device : worker_.devices)
        reply.devices.push_back(
            make_cluster_device(device, config, worker_.log, query.wants_speeds));
    } catch (const Error& error) {
      reply = {.failure = error.what()};
    }
    caf::anon_send(connection_to(0), to_send(std::move(reply)));
  }

  void handle(const StartShards& start) {
    addresses_ = start.addresses;
    handshake_.node = start.node;
    first_member_ = start.assignments.at(0).member;
    Config config = worker_.config;
    for (const auto& [name, value] : start.switches) config.set(name, value);

    const auto contexts = opencl::make_contexts();
    std::vector<HaloRoute> routes(start.nodes.size());
    for (const auto& [member, number, shard] : start.assignments) {
      const auto device = std::ranges::find(
          worker_.devices, number, [](const opencl::Device& one) { return one.info.number; });
      if (device == worker_.devices.end()) throw Error("the worker no longer offers this device");
      members_[member] = spawn_member(
          system(), {config, worker_.log, address(), member, shard, *device, contexts});
      routes.at(member) = local_route(members_[member]);
      for (const std::uint32_t peer : peers_of(*shard)) {
        const std::uint32_t node = start.nodes.at(peer);
        // Only the node with the greater address dials. If both dialled at once, CAF would close
        // both connections as redundant.
        const bool dials = node != 0 && addresses_.at(node) < addresses_.at(start.node);
        if (node != start.node)
          routes[peer] = remote_route(connection_to(node, dials ? addresses_[node] : ""));
      }
    }
    for (const auto& [member, actor] : members_) caf::anon_send(actor, HaloRoutes{routes});
    for (HaloMessages& halos : std::exchange(early_halos_, {})) handle(std::move(halos));
    worker_.log.explain(Topic::opencl_devices,
                        fmt::format("a simulation has begun, with {} of its {} shares here",
                                    members_.size(), routes.size()));
  }

  void handle(MemberBatch message) {
    caf::anon_send(members_.at(message.member), RunBatch{std::move(message.batch)});
  }

  void handle(HaloMessages halos) {
    if (members_.empty()) return early_halos_.push_back(std::move(halos));
    const caf::actor& member = members_.at(halos.to);
    caf::anon_send(member, std::move(halos));
  }

  template <class Other>
  void handle(const Other& /*message*/) {}

  WorkerContext worker_;
  Handshake handshake_;
  /// The address of each node.
  std::vector<std::string> addresses_;
  std::map<std::uint32_t, caf::actor> connections_;
  std::map<std::uint32_t, caf::actor> members_;
  /// The member under whose number the session reports failures that belong to no device.
  std::uint32_t first_member_ = 0;
  /// Halos that arrived before `StartShards`, from peers that started sooner.
  std::vector<HaloMessages> early_halos_;
};

}  // namespace

caf::actor spawn_session(WorkerContext worker, const Handshake& handshake) {
  // The session has a thread of its own, because measuring a device's speed blocks.
  caf::actor_system& system = system_of(*worker.network);
  return system.spawn<Session, caf::detached>(std::move(worker), handshake);
}

}  // namespace pinion::actors
