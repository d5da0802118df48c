#include "actors/cluster/group_actor.hpp"

#include <fmt/format.h>

#include "actors/cluster/device_group.hpp"
#include "actors/cluster/messaging.hpp"
#include "actors/device/device_actor.hpp"

namespace pinion::actors {
namespace {

/// Drops the distribution on a thread of its own, because the last owner of its network waits for
/// the connections to close.
void release_distribution(caf::event_based_actor* /*self*/,
                          const std::shared_ptr<const Distribution>& /*distribution*/) {}

class GroupActor final : public caf::event_based_actor, private GroupSetup {
 public:
  GroupActor(caf::actor_config& actor_config, GroupSetup setup)
      : caf::event_based_actor(actor_config), GroupSetup(std::move(setup)) {}

  caf::behavior make_behavior() override {
    react([&] { start_members(); });
    return {[this](RunBatch& message) { react([&] { divide(std::move(message.batch)); }); },
            [this](DeviceEvent& message) {
              react([&] {
                std::visit(
                    [&](auto& event) { on_member_event(message.generation, std::move(event)); },
                    message.event);
              });
            },
            [this](Received& received) {
              react([&] {
                std::visit([&](auto& message) { handle(std::move(message)); }, received.message);
              });
            },
            [this](const Disconnected& lost) {
              const std::string& worker = addresses_[lost.node];
              fail({fmt::format("the worker {} was lost: it {}", worker, lost.reason), worker});
            },
            [this](const Quit&) { quit(); }};
  }

  void on_exit() override {
    for (const caf::actor& actor : std::exchange(destinations_, {})) caf::anon_send(actor, Quit{});
    group_.reset();
    system().spawn<caf::detached>(release_distribution, std::move(distribution));
  }

 private:
  template <class Work>
  void react(const Work& work) {
    try {
      work();
    } catch (const std::exception& error) {
      fail({error.what()});
    }
  }

  void fail(DeviceFailed failure) {
    post(supervisor, DeviceEvent{generation, std::move(failure)});
    quit();
  }

  std::shared_ptr<const Plan> shard_of(std::size_t member) const {
    return {distribution, &distribution->partitioning.shards[member]};
  }

  void start_members() {
    group_.emplace(*distribution->whole, *distribution);
    post(supervisor, DeviceEvent{generation, ChannelsReady{group_->channel_memory()}});
    const std::uint64_t session = new_session_id();
    const auto contexts = opencl::make_contexts();
    for (std::uint32_t member = 0; const ClusterDevice& cluster_device : distribution->devices) {
      // The devices of one worker are adjacent in the list, and share one connection.
      if (cluster_device.worker.empty()) {
        destinations_.push_back(spawn_member(
            system(),
            {switches, log, address(), member, shard_of(member), cluster_device.device, contexts}));
      } else if (cluster_device.worker == addresses_.back()) {
        destinations_.push_back(destinations_.back());
      } else {
        const auto node = static_cast<std::uint32_t>(addresses_.size());
        addresses_.push_back(cluster_device.worker);
        destinations_.push_back(connect_to_node(*distribution->network, address(),
                                                {session, 0, switches.worker_timeout}, node,
                                                cluster_device.worker));
      }
      nodes_.push_back(cluster_device.worker.empty() ? 0 : addresses_.size() - 1);
      ++member;
    }
    for (std::size_t member = 0; member < destinations_.size(); ++member) {
      if (nodes_[member] == 0) {
        caf::anon_send(destinations_[member], halo_routes());
      } else if (member == 0 || nodes_[member] != nodes_[member - 1]) {
        caf::anon_send(destinations_[member], to_send(start_shards_for(nodes_[member])));
      }
    }
  }

  HaloRoutes halo_routes() const {
    HaloRoutes routes;
    for (std::size_t member = 0; member < destinations_.size(); ++member) {
      const caf::actor& actor = destinations_[member];
      routes.by_member.push_back(nodes_[member] == 0 ? local_route(actor) : remote_route(actor));
    }
    return routes;
  }

  StartShards start_shards_for(std::uint32_t node) const {
    StartShards start{switches_for_workers(switches), addresses_, node, nodes_};
    for (std::uint32_t member = 0; member < nodes_.size(); ++member) {
      if (nodes_[member] == node)
        start.assignments.push_back(
            {member, distribution->devices[member].device.info.number, shard_of(member)});
    }
    return start;
  }

  void divide(Batch batch) {
    for (std::uint32_t member = 0; Batch & part : group_->divide(std::move(batch))) {
      if (nodes_[member] == 0) {
        caf::anon_send(destinations_[member], RunBatch{std::move(part)});
      } else {
        caf::anon_send(destinations_[member], to_send(MemberBatch{member, std::move(part)}));
      }
      ++member;
    }
  }

  void on_member_event(std::size_t member, BatchDone done) {
    if (std::optional<BatchDone> whole = group_->join(member, std::move(done)))
      post(supervisor, DeviceEvent{generation, std::move(*whole)});
  }

  void on_member_event(std::size_t member, DeviceFailed failure) {
    if (failure.lost_worker.empty())
      failure.reason = distribution->devices.at(member).name() + ": " + failure.reason;
    fail(std::move(failure));
  }

  template <class Other>
  void on_member_event(std::size_t /*member*/, const Other& /*event*/) {}

  void handle(MemberEvent message) {
    // The worker's spans are shifted to this process's clock, assuming that the message took no
    // time to arrive.
    const double clock_offset = clock_seconds() - message.clock;
    if (auto* done = std::get_if<BatchDone>(&message.event)) {
      for (Span& span : done->result.spans) {
        span.start += clock_offset;
        span.end += clock_offset;
      }
    }
    std::visit([&](auto& event) { on_member_event(message.member, std::move(event)); },
               message.event);
  }

  void handle(HaloMessages halos) {
    const caf::actor& member = destinations_.at(halos.to);
    caf::anon_send(member, std::move(halos));
  }

  template <class Other>
  void handle(const Other& /*message*/) {}

  std::optional<DeviceGroup> group_;

  /// The address of each node. Node 0 is this process.
  std::vector<std::string> addresses_{""};
  // For each member: its node, and its device actor or the connection to its worker.
  std::vector<std::uint32_t> nodes_;
  std::vector<caf::actor> destinations_;
};

}  // namespace

caf::actor spawn_group(caf::actor_system& system, GroupSetup setup) {
  const bool shares_threads = setup.switches.thread_sharing;
  return spawn<GroupActor>(system, shares_threads, std::move(setup));
}

}  // namespace pinion::actors
