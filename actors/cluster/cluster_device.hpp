#pragma once

#include "opencl/device/device.hpp"

namespace pinion::actors {

/// A device that can be given a share: one of this process, or of a worker.
struct ClusterDevice {
  /// The worker's address, or nothing.
  std::string worker{};
  /// A worker's has no handle.
  opencl::Device device{};
  optimizer::Target for_f32{};
  optimizer::Target for_f64{};
  double speed = 1;

  /// "device 0 (NVIDIA H100) of node7:7470"
  std::string name() const;
};

/// Speed is measured only if it is wanted, and then remembered.
ClusterDevice make_cluster_device(const opencl::Device& device, const Config& config,
                                  const Log& log, bool wants_speed);

}  // namespace pinion::actors
