// How the processes of a simulation reach each other, over TLS or MPI. Each process is a node, and
// the supervisor's is node 0. A transport carries bytes, and knows no type of message.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "core/support/shared_bytes.hpp"

namespace pinion::actors {

using Node = std::uint32_t;

struct Message {
  std::string header{};
  /// These are sent from where they lie, and arrive in the memory that the receiver gives.
  std::vector<SharedBytes> payloads{};
};

/// What a transport calls, on threads of its own, until it is destroyed.
struct Receiver {
  /// Returns the memory for one payload of the message with this header.
  std::function<SharedBytes(std::string_view header, std::size_t bytes)> allocate;
  std::function<void(Message)> on_message;
  /// The reason says what the node did, as a phrase such as "closed its connection".
  std::function<void(Node, std::string reason)> on_lost;
};

/// One node's part in a session, which is one simulation or one query of devices. Any thread may
/// call it, and no call waits. When it is destroyed, its peers are told that the node is lost.
class Transport {
 public:
  virtual ~Transport() = default;

  /// Starts to reach a peer, unless that has been done. The peer must do the same, unless this is
  /// node 0. `own` is the number of this node.
  virtual void connect(Node own, Node peer, const std::string& address) = 0;
  /// Queues a message. Those to one peer arrive in order.
  virtual void send(Node peer, Message message) = 0;
  /// While the result exists, a device computes on the host's cores. A transport that has to poll
  /// then does so less often.
  virtual std::shared_ptr<void> yield_cores() { return nullptr; }
};

/// Is given this node's part in a session that node 0 has started.
using AcceptSession = std::function<Receiver(std::shared_ptr<Transport>)>;

/// The other nodes, as node 0 sees them.
class Network {
 public:
  virtual ~Network() = default;

  /// Returns the address of each node. That of node 0 is only its name, and may be empty.
  virtual const std::vector<std::string>& addresses() const = 0;
  /// Starts a session.
  virtual std::shared_ptr<Transport> open(Receiver receiver) = 0;
};

/// Returns what a transport sends before a message's payloads: its header, and their sizes.
std::string make_prefix(std::string header, const std::vector<SharedBytes>& payloads);
/// Returns the message that a prefix announces, with the memory into which its payloads must be
/// read. Without a receiver, that is ordinary memory.
Message parse_prefix(std::string prefix, const Receiver* receiver);

/// Makes the calling thread, and those that it starts, leave the process's signals to others. A
/// write to a closed socket then fails with an error.
void block_signals();

}  // namespace pinion::actors
