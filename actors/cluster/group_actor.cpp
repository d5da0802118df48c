#include "actors/cluster/group_actor.hpp"

#include <fmt/format.h>

#include "actors/cluster/device_group.hpp"
#include "actors/cluster/router.hpp"
#include "actors/cluster/table_pieces.hpp"

namespace pinion::actors {
namespace {

/// Drops a transport and its network on a thread of its own, because they wait for their threads.
void release_transport(caf::event_based_actor* /*self*/,
                       const std::shared_ptr<Transport>& /*transport*/,
                       const std::shared_ptr<const Distribution>& /*distribution*/) {}

/// The body of the actor that reads the pieces of tables. It has a thread of its own, since a read
/// of a file blocks.
caf::behavior serve_tables(caf::event_based_actor* self,
                           const std::shared_ptr<const TablePieces>& pieces,
                           const std::shared_ptr<Router>& router, const caf::actor_addr& group) {
  return {[=](std::uint32_t number) {
            try {
              router->send(pieces->read(number));
            } catch (const std::exception& error) {
              post(group, DeviceFailed{error.what()});
            }
          },
          [self](const Quit&) { self->quit(); }};
}

class GroupActor final : public Actor, private GroupSetup {
 public:
  GroupActor(caf::actor_config& actor_config, GroupSetup setup)
      : Actor(actor_config), GroupSetup(std::move(setup)) {}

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
                std::visit([&](auto message) { handle(std::move(message)); },
                           deserialise_message(std::move(received.bytes)));
              });
            },
            [this](const Disconnected& lost) {
              const std::string& worker = distribution->network->addresses().at(lost.node);
              fail({fmt::format("{} was lost: it {}", describe_node(worker), lost.reason), worker});
            },
            [this](DeviceFailed& failure) { fail(std::move(failure)); },
            [this](const Quit&) { quit(); }};
  }

  void clean_up() override {
    for (const auto& [member, actor] : std::exchange(local_members_, {})) post(actor, Quit{});
    if (table_reader_) post(std::exchange(table_reader_, nullptr), Quit{});
    group_.reset();
    system().spawn<caf::detached>(release_transport, std::move(transport_),
                                  std::move(distribution));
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
    const auto router = std::make_shared<Router>(address());
    if (distribution->network) transport_ = distribution->network->open(router->receiver());
    for (const ClusterDevice& cluster_device : distribution->devices)
      nodes_.push_back(cluster_device.node);
    router->set_nodes(transport_, 0, nodes_);

    const auto contexts = opencl::make_contexts();
    for (std::uint32_t member = 0; member < nodes_.size(); ++member) {
      const ClusterDevice& own = distribution->devices[member];
      if (own.node == 0) {
        local_members_[member] = router->start_member(
            system(), {switches, log, address(), member, shard_of(member), own.device, contexts});
      } else if (std::ranges::find(nodes_, own.node) == nodes_.begin() + member) {
        transport_->connect(0, own.node, own.worker);
        transport_->send(own.node, {serialise(start_shards_for(own.node))});
      }
    }
    if (const auto pieces = std::make_shared<const TablePieces>(distribution); !pieces->is_empty())
      table_reader_ = system().spawn<caf::detached>(serve_tables, pieces, router, address());
  }

  StartShards start_shards_for(Node node) const {
    StartShards start{switches_for_workers(switches), distribution->network->addresses(), node,
                      nodes_};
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
        post(local_members_.at(member), RunBatch{std::move(part)});
      } else {
        transport_->send(nodes_[member], {serialise(MemberBatch{member, std::move(part)})});
      }
      ++member;
    }
  }

  void on_member_event(std::size_t member, BatchDone done) {
    if (std::optional<BatchDone> whole = group_->join(member, std::move(done)))
      post(supervisor, DeviceEvent{generation, std::move(*whole)});
  }

  void on_member_event(std::size_t member, DeviceFailed failure) {
    // Every member meets an endless loop, so it is no fault of the one that reports it first.
    if (failure.lost_worker.empty() && !failure.is_endless_loop)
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

  void handle(TableRequest request) { post(table_reader_, request.number); }

  template <class Other>
  void handle(const Other& /*message*/) {}

  std::optional<DeviceGroup> group_;
  std::shared_ptr<Transport> transport_;
  /// The node of each member.
  std::vector<Node> nodes_;
  std::map<std::uint32_t, caf::actor> local_members_;
  caf::actor table_reader_;
};

}  // namespace

caf::actor spawn_group(caf::actor_system& system, GroupSetup setup) {
  const bool shares_threads = setup.switches.thread_sharing;
  return spawn<GroupActor>(system, shares_threads, std::move(setup));
}

}  // namespace pinion::actors
