// Which of the named devices take part, and how they divide a circuit.
#pragma once

#include <functional>

#include "actors/cluster/device_list.hpp"
#include "allocation/partition/partition.hpp"

namespace pinion::actors {

struct Distribution : DeviceList {
  /// What the supervisor works with. No device runs it as it is.
  std::shared_ptr<const allocation::Plan> whole{};
  allocation::Partitioning partitioning{};
  /// Why it is so, for people.
  std::string reason{};

  std::vector<std::string> names() const;
  /// The one that takes what cannot be divided.
  const ClusterDevice& primary() const;
};

struct DistributionOptions {
  Partition partition;
  Precision precision;
  std::function<allocation::Plan(const optimizer::Target&)> make_plan;
  const allocation::LatchAllocator& allocator;
};

/// The way that was asked for if it works, and else the fastest that fits in memory. It may have
/// one station. Throws if none fits.
Distribution choose_distribution(const DeviceList& device_list, const DistributionOptions& options);

}  // namespace pinion::actors
