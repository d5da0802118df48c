#include "actors/cluster/spread.hpp"

#include <algorithm>

#include "core/support/messages.hpp"

namespace pinion::actors {
namespace {

using allocation::Plan;
using Stations = std::vector<Station>;

bool is_same_device(const Station& a, const Station& b) {
  return a.worker == b.worker && a.device.info.number == b.device.info.number;
}

/// The CPU devices of one process run on the same cores.
double rivals_of(const Station& station, const Stations& all) {
  const auto is_cpu = [](const Station& one) { return one.device.info.kind == ExecutionMode::cpu; };
  return static_cast<double>(std::ranges::count_if(all, [&](const Station& one) {
    return is_same_device(one, station) ||
           (one.worker == station.worker && is_cpu(one) && is_cpu(station));
  }));
}

allocation::Members members_of(const Stations& stations, Precision precision) {
  allocation::Members members;
  for (const Station& station : stations) {
    const auto tenants = std::ranges::count_if(stations, std::bind_front(is_same_device, station));
    members.push_back(
        {.target = precision == Precision::f32 ? station.for_f32 : station.for_f64,
         .speed = station.speed / rivals_of(station, stations),
         .memory_bytes = station.device.info.memory_bytes / tenants,
         .largest_buffer_bytes = station.device.largest_buffer_bytes,
         .machine = static_cast<std::size_t>(
             std::ranges::find(stations, station.worker, &Station::worker) - stations.begin())});
    // Each is tiled for its part of a device that it shares.
    members.back().target.compute_units = ceil_div(members.back().target.compute_units, tenants);
  }
  return members;
}

Spread spread_over(const Roster& roster, Partition kind, const SpreadWishes& wishes) {
  const allocation::Members members = members_of(roster.stations, wishes.precision);
  optimizer::Target target = common_target(members);
  target.keeps_branches_apart = kind == Partition::kernels;
  Spread spread{roster, std::make_shared<const Plan>(wishes.make_plan(target))};
  spread.partitioning = partition(*spread.whole, members, kind, wishes.allocator);
  spread.partitioning.seconds *= rivals_of(spread.lead(), roster.stations);
  return spread;
}

/// Nothing if the kernels of a step are best left together.
std::optional<Spread> spread_kernels(Roster roster, const SpreadWishes& wishes) {
  while (roster.stations.size() > 1) {
    Spread spread = spread_over(roster, Partition::kernels, wishes);
    roster.stations.clear();
    for (std::size_t k = 0; k < spread.stations.size(); ++k) {
      const optimizer::KernelCircuit& share = spread.partitioning.shards[k].circuit;
      const auto is_work = [&](const optimizer::Task& task) {
        return task.computes() && !share.calls_host(task);
      };
      if (std::ranges::any_of(share.phases[share.step_phases[0]].tasks, is_work))
        roster.stations.push_back(spread.stations[k]);
    }
    if (roster.stations.size() == spread.stations.size()) return spread;
  }
  return std::nullopt;
}

[[noreturn]] void reject_as_too_big(const Spread& slabs, Precision precision) {
  const auto size = [](std::int64_t bytes) { return format_bytes(static_cast<double>(bytes)); };
  const allocation::Members members = members_of(slabs.stations, precision);
  std::size_t k = 0;
  while (fullness(slabs.partitioning.shards[k], members[k]) <= 1) ++k;
  const Plan& share = slabs.partitioning.shards[k];
  reject(
      "the model is too big for its devices: its share for {} needs {} of memory, with {} in its "
      "largest buffer, but that has {} and allows {} in one buffer; use a smaller grid or more "
      "devices\n{}",
      slabs.stations[k].name(), size(share.device_bytes()),
      size(std::ranges::max(share.buffer_bytes)), size(members[k].memory_bytes),
      size(members[k].largest_buffer_bytes),
      describe(slabs.partitioning, *slabs.whole, slabs.names()));
}

}  // namespace

std::vector<std::string> Spread::names() const {
  std::vector<std::string> all(stations.size());
  std::ranges::transform(stations, all.begin(), &Station::name);
  return all;
}

const Station& Spread::lead() const {
  return stations[primary_of(members_of(stations, Precision::f32))];
}

Spread choose_spread(const Roster& roster, const SpreadWishes& wishes) {
  const auto asked_for = [](Spread spread) {
    spread.reason = "as asked";
    return spread;
  };
  const Spread slabs = spread_over(roster, Partition::slabs, wishes);
  if (slabs.partitioning.fits &&
      (wishes.partition == Partition::slabs || roster.stations.size() == 1))
    return asked_for(slabs);
  const std::optional<Spread> kernels = spread_kernels(roster, wishes);
  if (kernels && kernels->partitioning.fits && wishes.partition == Partition::kernels)
    return asked_for(*kernels);
  const auto rank = [](const Station& one) {
    return std::tuple(one.speed, one.device.info.memory_bytes, one.worker.empty());
  };
  const Spread alone = spread_over({{std::ranges::max(roster.stations, {}, rank)}, roster.network},
                                   Partition::slabs, wishes);

  const Spread* best = nullptr;
  std::vector<std::string> estimates;
  const auto consider = [&](const char* name, const Spread& spread) {
    const allocation::Partitioning& way = spread.partitioning;
    estimates.push_back(way.fits ? fmt::format("{} {:.0f} us", name, 1e6 * way.seconds)
                                 : fmt::format("{} too big", name));
    // The estimates are rough, so the less simple way must promise a clear gain.
    if (way.fits && (best == nullptr || way.seconds < 0.9 * best->partitioning.seconds))
      best = &spread;
  };
  consider("one device", alone);
  if (kernels) consider("kernels", *kernels);
  consider("slabs", slabs);
  if (best == nullptr) reject_as_too_big(slabs, wishes.precision);
  Spread chosen = *best;
  chosen.reason = fmt::format("by the estimates for a step: {}{}", fmt::join(estimates, ", "),
                              kernels ? "" : "; no branch is worth a device of its own");
  return chosen;
}

}  // namespace pinion::actors
