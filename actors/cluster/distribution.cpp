#include "actors/cluster/distribution.hpp"

#include <algorithm>

#include "allocation/memory.hpp"
#include "core/support/host_memory.hpp"
#include "core/support/messages.hpp"

namespace pinion::actors {
namespace {

using allocation::Plan;
using ClusterDevices = std::vector<ClusterDevice>;

bool is_same_device(const ClusterDevice& a, const ClusterDevice& b) {
  return a.worker == b.worker && a.device.info.number == b.device.info.number;
}

/// Returns how many members compete for this device, itself included. The CPU devices of one
/// process all compete, because they run on the same cores.
double contention_of(const ClusterDevice& cluster_device, const ClusterDevices& all) {
  const auto is_cpu = [](const ClusterDevice& one) {
    return one.device.info.kind == ExecutionMode::cpu;
  };
  return static_cast<double>(std::ranges::count_if(all, [&](const ClusterDevice& one) {
    return is_same_device(one, cluster_device) ||
           (one.worker == cluster_device.worker && is_cpu(one) && is_cpu(cluster_device));
  }));
}

allocation::Members members_of(const ClusterDevices& devices, Precision precision) {
  allocation::Members members;
  for (const ClusterDevice& cluster_device : devices) {
    const auto members_on_device =
        std::ranges::count_if(devices, std::bind_front(is_same_device, cluster_device));
    members.push_back(
        {.target = precision == Precision::f32 ? cluster_device.for_f32 : cluster_device.for_f64,
         .speed = cluster_device.speed / contention_of(cluster_device, devices),
         .memory_bytes = cluster_device.device.info.memory_bytes / members_on_device,
         .largest_buffer_bytes = cluster_device.device.largest_buffer_bytes,
         .process = static_cast<std::size_t>(
             std::ranges::find(devices, cluster_device.worker, &ClusterDevice::worker) -
             devices.begin())});
    // Members that share a device are each tiled for their fraction of its compute units.
    members.back().target.compute_units =
        ceil_div(members.back().target.compute_units, members_on_device);
  }
  return members;
}

Distribution distribute(const DeviceList& device_list, Partition kind,
                        const DistributionOptions& options) {
  const allocation::Members members = members_of(device_list.devices, options.precision);
  optimizer::Target target = common_target(members);
  // The blocks of a GPU's reductions, and so their bits, depend on all of its compute units.
  target.compute_units = device_list.devices[primary_of(members)].for_f32.compute_units;
  target.keeps_branches_apart = kind == Partition::kernels;
  Distribution distribution{device_list, std::make_shared<const Plan>(options.make_plan(target))};
  distribution.partitioning =
      partition(*distribution.whole, members, kind, options.allocator, options.ensemble_size);
  distribution.partitioning.seconds *= contention_of(distribution.primary(), device_list.devices);
  return distribution;
}

/// Gives whole kernels to the devices, and drops those that get none. Returns nothing if the
/// kernels of a step are best kept on one device.
std::optional<Distribution> distribute_kernels(DeviceList device_list,
                                               const DistributionOptions& options) {
  while (device_list.devices.size() > 1) {
    Distribution distribution = distribute(device_list, Partition::kernels, options);
    device_list.devices.clear();
    for (std::size_t k = 0; k < distribution.devices.size(); ++k) {
      const optimizer::KernelCircuit& shard = distribution.partitioning.shards[k].circuit;
      const auto is_work = [&](const optimizer::Task& task) {
        return task.computes() && !shard.calls_host(task);
      };
      if (std::ranges::any_of(shard.phases[shard.step_phases[0]].tasks, is_work))
        device_list.devices.push_back(distribution.devices[k]);
    }
    if (device_list.devices.size() == distribution.devices.size()) return distribution;
  }
  return std::nullopt;
}

[[noreturn]] void reject_as_too_big(const Distribution& slabs, Precision precision) {
  const auto size = [](std::int64_t bytes) { return format_bytes(static_cast<double>(bytes)); };
  const allocation::Members members = members_of(slabs.devices, precision);
  std::size_t k = 0;
  while (memory_fraction(slabs.partitioning.shards[k], members[k]) <= 1) ++k;
  const allocation::MemoryNeed need = memory_need(slabs.partitioning.shards[k]);
  reject(
      "the model is too big for its devices: its share for {} needs {} of memory, with {} in its "
      "largest buffer, but that has {} and allows {} in one buffer{}; use a smaller grid or more "
      "devices\n{}",
      slabs.devices[k].name(), size(need.peak), size(need.largest), size(members[k].memory_bytes),
      size(members[k].largest_buffer_bytes),
      slabs.devices[k].node == 0 && members[k].target.is_cpu() ? describe_memory_limit() : "",
      describe(slabs.partitioning, *slabs.whole, slabs.names()));
}

}  // namespace

std::vector<std::string> Distribution::names() const {
  std::vector<std::string> all(devices.size());
  std::ranges::transform(devices, all.begin(), &ClusterDevice::name);
  return all;
}

const ClusterDevice& Distribution::primary() const {
  return devices[primary_of(members_of(devices, Precision::f32))];
}

Distribution choose_distribution(const DeviceList& device_list,
                                 const DistributionOptions& options) {
  const auto as_requested = [](Distribution distribution) {
    distribution.reason = "as asked";
    return distribution;
  };
  const bool cuts_grids =
      options.partition == Partition::slabs || options.partition == Partition::pencils;
  const Distribution slabs =
      distribute(device_list, cuts_grids ? options.partition : Partition::automatic, options);
  if (slabs.partitioning.fits && (cuts_grids || device_list.devices.size() == 1))
    return as_requested(slabs);
  if (slabs.partitioning.fits && device_list.uses_all &&
      options.partition == Partition::automatic) {
    Distribution chosen = slabs;
    chosen.reason = "to use all the ranks";
    return chosen;
  }
  const std::optional<Distribution> kernels = distribute_kernels(device_list, options);
  if (kernels && kernels->partitioning.fits && options.partition == Partition::kernels)
    return as_requested(*kernels);
  const auto rank = [](const ClusterDevice& one) {
    return std::tuple(one.speed, one.device.info.memory_bytes, one.node == 0);
  };
  const Distribution alone =
      distribute({{std::ranges::max(device_list.devices, {}, rank)}, device_list.network},
                 Partition::slabs, options);

  const Distribution* best = nullptr;
  std::vector<std::string> estimates;
  const auto consider = [&](const char* name, const Distribution& distribution) {
    const allocation::Partitioning& partitioning = distribution.partitioning;
    estimates.push_back(partitioning.fits
                            ? fmt::format("{} {:.0f} us", name, 1e6 * partitioning.seconds)
                            : fmt::format("{} too big", name));
    // The estimates are rough, so a more complex distribution must promise a clear gain.
    if (partitioning.fits &&
        (best == nullptr || partitioning.seconds < 0.9 * best->partitioning.seconds))
      best = &distribution;
  };
  consider("one device", alone);
  if (kernels) consider("kernels", *kernels);
  consider(slabs.partitioning.kind == Partition::pencils ? "pencils" : "slabs", slabs);
  if (best == nullptr) reject_as_too_big(slabs, options.precision);
  Distribution chosen = *best;
  chosen.reason = fmt::format("by the estimates for a step: {}{}", fmt::join(estimates, ", "),
                              kernels ? "" : "; no branch is worth a device of its own");
  return chosen;
}

}  // namespace pinion::actors
