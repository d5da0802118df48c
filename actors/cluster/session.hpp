#pragma once

#include "actors/transport/connection.hpp"
#include "opencl/device/device.hpp"

namespace pinion::actors {

/// What the sessions of a worker share. It outlasts them.
struct WorkerContext {
  Config config;
  Log log;
  std::vector<opencl::Device> devices;
  Network* network;
};

/// Another node has called.
struct IncomingConnection {
  std::uint32_t node;
  caf::actor connection;
};

/// Starts a worker's part in one simulation: its device actors, and its lines to the other nodes.
/// It takes `Visit` and `Quit`, and ends when the line to the supervisor does.
caf::actor spawn_session(WorkerContext worker, const Handshake& handshake);

}  // namespace pinion::actors

CAF_ALLOW_UNSAFE_MESSAGE_TYPE(pinion::actors::IncomingConnection)
