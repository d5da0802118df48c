// A session is a worker's part in one simulation.
#pragma once

#include "actors/transport/connection.hpp"
#include "opencl/device/device.hpp"

namespace pinion::actors {

/// What the sessions of a worker share. It outlives them.
struct WorkerContext {
  Config config;
  Log log;
  std::vector<opencl::Device> devices;
  Network* network;
};

/// Tells a session that another node has dialled this worker.
struct IncomingConnection {
  std::uint32_t node;
  caf::actor connection;
};

/// Starts a session, which owns the simulation's device actors in this worker and its connections
/// to the other nodes. It takes `IncomingConnection` and `Quit`, and ends when the connection to
/// the supervisor does.
caf::actor spawn_session(WorkerContext worker, const Handshake& handshake);

}  // namespace pinion::actors

CAF_ALLOW_UNSAFE_MESSAGE_TYPE(pinion::actors::IncomingConnection)
