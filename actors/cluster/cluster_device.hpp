#pragma once

#include "opencl/device/device.hpp"

namespace pinion::actors {

/// A device that can run a shard, either in this process or in a worker.
struct ClusterDevice {
  /// The worker's address, or empty for a device of this process.
  std::string worker{};
  /// For a worker's device, this has no OpenCL handle.
  opencl::Device device{};
  optimizer::Target for_f32{};
  optimizer::Target for_f64{};
  double speed = 1;

  /// Returns a name such as "device 0 (NVIDIA H100) of node7:7470".
  std::string name() const;
};

/// Describes a device of this process. Its speed is 1 unless `wants_speed`, in which case it is
/// measured once and cached on disk.
ClusterDevice make_cluster_device(const opencl::Device& device, const Config& config,
                                  const Log& log, bool wants_speed);

}  // namespace pinion::actors
