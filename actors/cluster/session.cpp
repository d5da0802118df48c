#include "actors/cluster/session.hpp"

#include <fmt/format.h>

#include <set>

#include "actors/cluster/router.hpp"

namespace pinion::actors {
namespace {

/// Returns the members with which a shard exchanges halos.
std::set<std::uint32_t> peers_of(const Plan& shard) {
  std::set<std::uint32_t> peers;
  for (const optimizer::Phase& phase : shard.circuit.phases) {
    for (const optimizer::Task& task : phase.tasks) {
      if (task.is_exchange()) peers.insert(task.shard_task->peer);
    }
  }
  peers.erase(optimizer::ShardTask::table_source);
  return peers;
}

class Session final : public Actor {
 public:
  /// `router` is set to the session's own, for its transport.
  Session(caf::actor_config& config, SessionSetup setup, std::shared_ptr<Transport> transport,
          std::shared_ptr<Router>* router)
      : Actor(config),
        setup_(std::move(setup)),
        transport_(std::move(transport)),
        router_(*router = std::make_shared<Router>(address())),
        self_(caf::actor_cast<caf::actor>(this)) {}

  caf::behavior make_behavior() override {
    return {[this](Received& received) {
              try {
                std::visit([&](auto message) { handle(std::move(message)); },
                           deserialise_message(std::move(received.bytes)));
              } catch (const std::exception& error) {
                report(first_member_, DeviceFailed{error.what()});
              }
            },
            [this](DeviceEvent& message) {
              try {
                if (auto* done = std::get_if<BatchDone>(&message.event))
                  report(message.generation, std::move(*done));
              } catch (const std::bad_alloc&) {
                report(message.generation, DeviceFailed{"the host is out of memory"});
              }
              if (auto* failure = std::get_if<DeviceFailed>(&message.event))
                report(message.generation, std::move(*failure));
            },
            [this](const Disconnected& lost) { on_disconnected(lost); },
            [this](const Quit&) { quit(); }};
  }

  void clean_up() override {
    for (const auto& [number, actor] : std::exchange(members_, {})) post(actor, Quit{});
    transport_.reset();
    router_.reset();
    self_ = nullptr;
  }

 private:
  void report(std::uint64_t member, std::variant<BatchDone, DeviceFailed> event) {
    transport_->send(0, {serialise(MemberEvent{static_cast<std::uint32_t>(member), std::move(event),
                                               clock_seconds()})});
  }

  /// Losing the supervisor ends the session. Losing another node is only reported, so that the
  /// remaining peers do not take this one for lost as well.
  void on_disconnected(const Disconnected& lost) {
    if (lost.node == 0 || lost.node >= addresses_.size()) {
      if (!members_.empty())
        setup_.log.explain(Topic::opencl_devices,
                           "a simulation has ended: its supervisor " + lost.reason);
      return quit();
    }
    const std::string& peer = addresses_[lost.node];
    report(first_member_,
           DeviceFailed{fmt::format("{} was lost: toward {}, it {}", describe_node(peer),
                                    addresses_[node_], lost.reason),
                        peer});
  }

  void handle(const DeviceQuery& query) {
    Config config = setup_.config;
    config.schedule = query.schedule;
    DeviceReply reply{query.node};
    try {
      for (const opencl::Device& device : setup_.devices())
        reply.devices.push_back(
            make_cluster_device(device, config, setup_.log, query.wants_speeds));
    } catch (const std::exception& error) {
      reply = {query.node, {}, error.what(), dynamic_cast<const InputError*>(&error) != nullptr};
    }
    transport_->send(0, {serialise(reply)});
  }

  void handle(const StartShards& start) {
    addresses_ = start.addresses;
    node_ = start.node;
    first_member_ = start.assignments.at(0).member;
    Config config = setup_.config;
    for (const auto& [name, value] : start.switches) config.set(name, value);
    router_->set_nodes(transport_, node_, start.nodes);

    const auto contexts = opencl::make_contexts();
    const std::vector<opencl::Device> devices = setup_.devices();
    for (const auto& [member, number, shard] : start.assignments) {
      const auto device = std::ranges::find(
          devices, number, [](const opencl::Device& one) { return one.info.number; });
      if (device == devices.end()) throw Error("the worker no longer offers this device");
      for (const std::uint32_t peer : peers_of(*shard)) {
        const Node node = start.nodes.at(peer);
        if (node != node_) transport_->connect(node_, node, addresses_.at(node));
      }
      members_[member] = router_->start_member(
          system(), {config, setup_.log, address(), member, shard, *device, contexts});
    }
    setup_.log.explain(Topic::opencl_devices,
                       fmt::format("a simulation has begun, with {} of its {} shares here",
                                   members_.size(), start.nodes.size()));
  }

  void handle(MemberBatch message) {
    post(members_.at(message.member), RunBatch{std::move(message.batch)});
  }

  template <class Other>
  void handle(const Other& /*message*/) {}

  SessionSetup setup_;
  std::shared_ptr<Transport> transport_;
  std::shared_ptr<Router> router_;
  /// CAF would end an actor to which there is no handle.
  caf::actor self_;
  Node node_ = 0;
  /// The address of each node.
  std::vector<std::string> addresses_;
  std::map<std::uint32_t, caf::actor> members_;
  /// The member under whose number the session reports failures that belong to no device.
  std::uint32_t first_member_ = 0;
};

}  // namespace

struct Sessions::Impl {
  SessionSetup setup;
  OwnedSystem actors{setup.config.scheduler_threads};
  std::mutex mutex{};
  std::vector<caf::actor_addr> sessions{};
};

Sessions::Sessions(SessionSetup setup) : impl_(new Impl{std::move(setup)}) {}

Sessions::~Sessions() {
  for (const caf::actor_addr& session : impl_->sessions) post(session, Quit{});
}

AcceptSession Sessions::acceptor() {
  return [&own = *impl_](std::shared_ptr<Transport> transport) {
    std::shared_ptr<Router> router;
    // A session has a thread of its own, because finding devices and measuring them blocks.
    const caf::actor session =
        own.actors.system().spawn<Session, caf::detached>(own.setup, std::move(transport), &router);
    const std::scoped_lock lock(own.mutex);
    std::erase_if(own.sessions,
                  [](const caf::actor_addr& one) { return !caf::actor_cast<caf::actor>(one); });
    own.sessions.push_back(session.address());
    return router->receiver();
  };
}

}  // namespace pinion::actors
