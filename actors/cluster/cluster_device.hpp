#pragma once

#include "actors/transport/transport.hpp"
#include "opencl/device/device.hpp"

namespace pinion::actors {

/// A device that can run a shard, in this process, a worker or another rank.
struct ClusterDevice {
  /// The address of its node, which is empty for node 0 unless that is a rank.
  std::string worker{};
  /// For a worker's device, this has no OpenCL handle.
  opencl::Device device{};
  optimizer::Target for_f32{};
  optimizer::Target for_f64{};
  double speed = 1;
  Node node = 0;

  /// Returns a name such as "device 0 (NVIDIA H100) of node7:7470".
  std::string name() const;
};

/// Whether an address is that of a rank, such as "rank 3". A worker's has no space.
inline bool is_rank(const std::string& address) { return address.starts_with("rank "); }
/// Returns words such as "the worker node7:7470" or "rank 3".
inline std::string describe_node(const std::string& address) {
  return is_rank(address) ? address : "the worker " + address;
}

/// Describes a device of this process. Its speed is 1 unless `wants_speed`, in which case it is
/// measured once and cached on disk.
ClusterDevice make_cluster_device(const opencl::Device& device, const Config& config,
                                  const Log& log, bool wants_speed);

}  // namespace pinion::actors
