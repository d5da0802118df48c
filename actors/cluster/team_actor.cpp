#include "actors/cluster/team_actor.hpp"

#include <fmt/format.h>

#include "actors/cluster/team.hpp"
#include "actors/device/device_actor.hpp"
#include "actors/transport/line.hpp"

namespace pinion::actors {
namespace {

/// The last owner of a network waits for its connections to close.
void release_spread(caf::event_based_actor* /*self*/,
                    const std::shared_ptr<const Spread>& /*spread*/) {}

class TeamActor final : public caf::event_based_actor, private TeamSetup {
 public:
  TeamActor(caf::actor_config& actor_config, TeamSetup setup)
      : caf::event_based_actor(actor_config), TeamSetup(std::move(setup)) {}

  caf::behavior make_behavior() override {
    react([&] { assemble(); });
    return {
        [this](RunBatch& order) { react([&] { divide(std::move(order.batch)); }); },
        [this](FromDevice& message) {
          react([&] {
            std::visit([&](auto& news) { take(message.generation, std::move(news)); },
                       message.news);
          });
        },
        [this](Heard& heard) {
          react([&] { std::visit([&](auto& letter) { read(std::move(letter)); }, heard.letter); });
        },
        [this](const LineLost& lost) {
          const std::string& worker = addresses_[lost.node];
          fail({fmt::format("the worker {} was lost: it {}", worker, lost.reason), worker});
        },
        [this](const Quit&) { quit(); }};
  }

  void on_exit() override {
    for (const caf::actor& actor : std::exchange(routes_, {})) caf::anon_send(actor, Quit{});
    team_.reset();
    system().spawn<caf::detached>(release_spread, std::move(spread));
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
    post(supervisor, FromDevice{generation, std::move(failure)});
    quit();
  }

  std::shared_ptr<const Plan> share_of(std::size_t member) const {
    return {spread, &spread->partitioning.shards[member]};
  }

  void assemble() {
    team_.emplace(*spread->whole, *spread);
    post(supervisor, FromDevice{generation, Opened{team_->channel_memory()}});
    const std::uint64_t session = new_session();
    const auto contexts = opencl::make_contexts();
    for (std::uint32_t member = 0; const Station& station : spread->stations) {
      // The stations of one worker stand together.
      if (station.worker.empty()) {
        routes_.push_back(spawn_member(system(), {switches, log, address(), member,
                                                  share_of(member), station.device, contexts}));
      } else if (station.worker == addresses_.back()) {
        routes_.push_back(routes_.back());
      } else {
        const auto node = static_cast<std::uint32_t>(addresses_.size());
        addresses_.push_back(station.worker);
        routes_.push_back(
            spawn_line(*spread->network,
                       {address(), {session, 0, switches.worker_timeout}, node, station.worker}));
      }
      nodes_.push_back(station.worker.empty() ? 0 : addresses_.size() - 1);
      ++member;
    }
    for (std::size_t member = 0; member < routes_.size(); ++member) {
      if (nodes_[member] == 0) {
        caf::anon_send(routes_[member], Peers::at(routes_));
      } else if (member == 0 || nodes_[member] != nodes_[member - 1]) {
        caf::anon_send(routes_[member], Say{enlistment_for(nodes_[member])});
      }
    }
  }

  Enlistment enlistment_for(std::uint32_t node) const {
    Enlistment enlistment{switches_for_workers(switches), addresses_, node, nodes_};
    for (std::uint32_t member = 0; member < nodes_.size(); ++member) {
      if (nodes_[member] == node)
        enlistment.assignments.push_back(
            {member, spread->stations[member].device.info.number, share_of(member)});
    }
    return enlistment;
  }

  void divide(Batch batch) {
    for (std::uint32_t member = 0; Batch & part : team_->divide(std::move(batch))) {
      if (nodes_[member] == 0) {
        caf::anon_send(routes_[member], RunBatch{std::move(part)});
      } else {
        caf::anon_send(routes_[member], Say{ForMember{member, std::move(part)}});
      }
      ++member;
    }
  }

  void take(std::size_t member, BatchDone done) {
    if (std::optional<BatchDone> whole = team_->join(member, std::move(done)))
      post(supervisor, FromDevice{generation, std::move(*whole)});
  }

  void take(std::size_t member, DeviceFailed failure) {
    if (failure.lost_worker.empty())
      failure.reason = spread->stations.at(member).name() + ": " + failure.reason;
    fail(std::move(failure));
  }

  template <class Other>
  void take(std::size_t /*member*/, const Other& /*news*/) {}

  void read(FromMember letter) {
    // A worker's clock is taken to be ours at the moment when its letter arrives.
    const double lag = clock_seconds() - letter.clock;
    if (auto* done = std::get_if<BatchDone>(&letter.news)) {
      for (Span& span : done->result.spans) {
        span.start += lag;
        span.end += lag;
      }
    }
    std::visit([&](auto& news) { take(letter.member, std::move(news)); }, letter.news);
  }

  void read(Parcels parcels) {
    const caf::actor& member = routes_.at(parcels.to);
    caf::anon_send(member, std::move(parcels));
  }

  template <class Other>
  void read(const Other& /*letter*/) {}

  std::optional<Team> team_;

  /// By node. Node 0 is this process.
  std::vector<std::string> addresses_{""};
  // For each member: its node, and its device actor or the line to its worker.
  std::vector<std::uint32_t> nodes_;
  std::vector<caf::actor> routes_;
};

}  // namespace

caf::actor spawn_team(caf::actor_system& system, TeamSetup setup) {
  const bool shares_threads = setup.switches.thread_sharing;
  return spawn<TeamActor>(system, shares_threads, std::move(setup));
}

}  // namespace pinion::actors
