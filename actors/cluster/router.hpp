#pragma once

#include <map>
#include <mutex>

#include "actors/cluster/wire_messages.hpp"
#include "actors/device/device_actor.hpp"

namespace pinion::actors {

/// Carries a session's messages in one node. Halos go straight between the members' device actors
/// and the transport, and all else goes to the node's own actor. Any thread may call it.
class Router : public std::enable_shared_from_this<Router> {
 public:
  /// `parent` gets `Received` and `Disconnected`.
  explicit Router(caf::actor_addr parent) : parent_(std::move(parent)) {}

  Receiver receiver();
  /// Sets this node's number and that of each member's node. It must come before any sending.
  void set_nodes(std::weak_ptr<Transport> transport, Node own, std::vector<Node> nodes);
  /// Starts a member in this node. Its halos arrive in its device's pinned memory.
  caf::actor start_member(caf::actor_system& system, const MemberSetup& setup);

  void send(HaloMessages halos);

 private:
  struct LocalMember {
    caf::actor_addr actor{};
    std::function<SharedBytes(std::size_t)> allocate{};
    /// Halos that arrived before the member was started, from peers that started sooner.
    std::vector<HaloMessages> early{};
  };

  SharedBytes allocate(std::uint32_t member, std::size_t bytes);
  void deliver(HaloMessages halos);

  caf::actor_addr parent_;
  std::weak_ptr<Transport> transport_;
  Node own_ = 0;
  std::vector<Node> nodes_;
  std::mutex mutex_;
  std::map<std::uint32_t, LocalMember> members_;
};

}  // namespace pinion::actors
