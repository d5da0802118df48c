// A session is the part that a worker, or a rank other than 0, takes in one simulation. This header
// does not include CAF.
#pragma once

#include "actors/transport/transport.hpp"
#include "core/support/log.hpp"
#include "opencl/device/device.hpp"

namespace pinion::actors {

/// What the sessions of a process share.
struct SessionSetup {
  Config config;
  Log log;
  /// Returns the devices that the process lends. It may block, and may throw.
  std::function<std::vector<opencl::Device>()> devices;
};

/// Starts an actor for each session, which owns the simulation's device actors in this process. A
/// session ends when node 0 is lost to it, or when this object is destroyed.
class Sessions {
 public:
  explicit Sessions(SessionSetup setup);
  ~Sessions();
  Sessions(const Sessions&) = delete;
  Sessions& operator=(const Sessions&) = delete;

  /// Returns the function that starts a session, which must not be called once this is destroyed.
  AcceptSession acceptor();

 private:
  struct Impl;

  std::unique_ptr<Impl> impl_;
};

}  // namespace pinion::actors
