#pragma once

#include "actors/transport/line.hpp"

namespace pinion::actors {

/// What the sessions of a worker share. It outlasts them.
struct Premises {
  Config config;
  Log log;
  std::vector<opencl::Device> devices;
  Network* network;
};

/// Another node has called.
struct Visit {
  std::uint32_t node;
  caf::actor line;
};

/// Starts a worker's part in one simulation: its device actors, and its lines to the other nodes.
/// It takes `Visit` and `Quit`, and ends when the line to the supervisor does.
caf::actor spawn_session(Premises premises, const Greeting& greeting);

}  // namespace pinion::actors

CAF_ALLOW_UNSAFE_MESSAGE_TYPE(pinion::actors::Visit)
