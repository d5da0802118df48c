#include "actors/cluster/session.hpp"

#include <fmt/format.h>

#include <set>

#include "actors/device/device_actor.hpp"

namespace pinion::actors {
namespace {

/// The members with which a share exchanges rows.
std::set<std::uint32_t> peers_of(const Plan& share) {
  std::set<std::uint32_t> peers;
  for (const optimizer::Phase& phase : share.circuit.phases) {
    for (const optimizer::Task& task : phase.tasks) {
      if (task.is_exchange()) peers.insert(task.shard_task->peer);
    }
  }
  return peers;
}

class Session final : public caf::event_based_actor {
 public:
  Session(caf::actor_config& config, Premises premises, Greeting greeting)
      : caf::event_based_actor(config), premises_(std::move(premises)), greeting_(greeting) {}

  caf::behavior make_behavior() override {
    line_to(0);
    return {[this](const Visit& visit) { caf::anon_send(line_to(visit.node), Called{visit.line}); },
            [this](Heard& heard) {
              try {
                std::visit([&](auto& letter) { read(std::move(letter)); }, heard.letter);
              } catch (const std::exception& error) {
                tell(first_member_, DeviceFailed{error.what()});
              }
            },
            [this](FromDevice& message) {
              if (auto* done = std::get_if<BatchDone>(&message.news))
                tell(message.generation, std::move(*done));
              if (auto* failure = std::get_if<DeviceFailed>(&message.news))
                tell(message.generation, std::move(*failure));
            },
            [this](const LineLost& lost) { note(lost); }, [this](const Quit&) { quit(); }};
  }

  void on_exit() override {
    for (const auto& [number, actor] : std::exchange(members_, {})) caf::anon_send(actor, Quit{});
    for (const auto& [node, actor] : std::exchange(lines_, {})) caf::anon_send(actor, Quit{});
  }

 private:
  const caf::actor& line_to(std::uint32_t node, const std::string& address_to_call = {}) {
    caf::actor& line = lines_[node];
    if (!line) line = spawn_line(*premises_.network, {address(), greeting_, node, address_to_call});
    return line;
  }

  void tell(std::uint64_t member, std::variant<BatchDone, DeviceFailed> news) {
    caf::anon_send(line_to(0), Say{FromMember{static_cast<std::uint32_t>(member), std::move(news),
                                              clock_seconds()}});
  }

  /// The session stays after a failure, so that its peers do not take it for lost as well.
  void note(const LineLost& lost) {
    if (lost.node == 0 || lost.node >= addresses_.size()) {
      if (!members_.empty())
        premises_.log.explain(Topic::opencl_devices,
                              "a simulation has ended: its supervisor " + lost.reason);
      return quit();
    }
    const std::string& peer = addresses_[lost.node];
    tell(first_member_, DeviceFailed{fmt::format("the worker {} was lost: toward {}, it {}", peer,
                                                 addresses_[greeting_.node], lost.reason),
                                     peer});
  }

  void read(const Inquiry& inquiry) {
    Config config = premises_.config;
    config.schedule = inquiry.schedule;
    Offer offer;
    try {
      for (const opencl::Device& device : premises_.devices)
        offer.stations.push_back(station_of(device, config, premises_.log, inquiry.wants_speeds));
    } catch (const Error& error) {
      offer = {.failure = error.what()};
    }
    caf::anon_send(line_to(0), Say{std::move(offer)});
  }

  void read(const Enlistment& enlistment) {
    addresses_ = enlistment.addresses;
    greeting_.node = enlistment.node;
    first_member_ = enlistment.assignments.at(0).member;
    Config config = premises_.config;
    for (const auto& [name, value] : enlistment.switches) config.set(name, value);

    const auto contexts = opencl::make_contexts();
    std::vector<caf::actor> routes(enlistment.nodes.size());
    for (const auto& [member, number, share] : enlistment.assignments) {
      const auto device = std::ranges::find(
          premises_.devices, number, [](const opencl::Device& one) { return one.info.number; });
      if (device == premises_.devices.end()) throw Error("the worker no longer offers this device");
      routes.at(member) = members_[member] = spawn_member(
          system(), {config, premises_.log, address(), member, share, *device, contexts});
      for (const std::uint32_t peer : peers_of(*share)) {
        const std::uint32_t node = enlistment.nodes.at(peer);
        // Were both to call at once, CAF would close both connections as redundant.
        const bool calls = node != 0 && addresses_.at(node) < addresses_.at(enlistment.node);
        if (node != enlistment.node) routes[peer] = line_to(node, calls ? addresses_[node] : "");
      }
    }
    for (const auto& [member, actor] : members_) caf::anon_send(actor, Peers::at(routes));
    for (Parcels& parcels : std::exchange(early_, {})) read(std::move(parcels));
    premises_.log.explain(Topic::opencl_devices,
                          fmt::format("a simulation has begun, with {} of its {} shares here",
                                      members_.size(), routes.size()));
  }

  void read(ForMember letter) {
    caf::anon_send(members_.at(letter.member), RunBatch{std::move(letter.batch)});
  }

  void read(Parcels parcels) {
    if (members_.empty()) return early_.push_back(std::move(parcels));
    const caf::actor& member = members_.at(parcels.to);
    caf::anon_send(member, std::move(parcels));
  }

  template <class Other>
  void read(const Other& /*letter*/) {}

  Premises premises_;
  Greeting greeting_;
  /// By node.
  std::vector<std::string> addresses_;
  std::map<std::uint32_t, caf::actor> lines_;
  std::map<std::uint32_t, caf::actor> members_;
  /// It answers for failures that are no device's.
  std::uint32_t first_member_ = 0;
  /// From peers that were enlisted sooner.
  std::vector<Parcels> early_;
};

}  // namespace

caf::actor spawn_session(Premises premises, const Greeting& greeting) {
  // It has a thread of its own, because measuring a device blocks.
  caf::actor_system& system = system_of(*premises.network);
  return system.spawn<Session, caf::detached>(std::move(premises), greeting);
}

}  // namespace pinion::actors
