#include "core/transforms/forcing.hpp"

#include <bit>
#include <cmath>
#include <pinion/numpy.hpp>

#include "core/circuit/building.hpp"
#include "core/circuit/rounding.hpp"
#include "core/ir/rewrite.hpp"

namespace pinion {
namespace {

/// Returns the time of a circuit's clock, which the members of an ensemble must have in common.
Field common_time(const Circuit& circuit) {
  const Metadata::Clock& clock = *detail::Access::data(circuit)->metadata.clock;
  if (clock.differs_by_member)
    reject("all members share a sensor, but the clock '{}' may differ between them", clock.name);
  const Field time = circuit.find(clock.name);
  return time.shape().empty() ? time : np::get(time, {0});
}

/// Returns the position of the last time that is not after `now`, or 0. It uses no reduction,
/// because that would end time blocking.
Field position_in(const Field& times, std::optional<double> interval, const Field& now) {
  const auto last = static_cast<std::uint64_t>(times.shape()[0] - 1);
  if (interval) {
    const Field intervals = round((now - np::get(times, {0})) * (1 / *interval));
    const Field nearest = min(max(detail::with_dtype(intervals, detail::integers), 0), last);
    return where(np::get(times, {nearest}) <= now, nearest, max(nearest - 1, 0));
  }
  Field position = detail::as_field(0, detail::Access::data(now));
  for (std::uint64_t stride = std::bit_floor(last); stride > 0; stride /= 2) {
    const Field further = min(position + stride, last);
    position = where(np::get(times, {further}) <= now, further, position);
  }
  return position;
}

Field value_at(const TimedValues& values, const Field& now) {
  const auto& [frames, times, is_held, usual_interval] = values;
  const Field before = position_in(times, usual_interval, now);
  Field earlier = np::get(frames, {before});
  if (is_held) return earlier;
  const Field after = min(before + 1, times.shape()[0] - 1);
  const Field start = np::get(times, {before});
  const Field interval = np::get(times, {after}) - start;
  const Field weight = (now - start) / where(interval > 0, interval, 1.0) * (interval > 0);
  // A frame without weight must not spread its NaNs.
  return where(weight > 0, earlier + weight * (np::get(frames, {after}) - earlier), earlier);
}

}  // namespace

std::optional<double> even_interval(const std::vector<double>& times) {
  // With more times, rounding in f32 could move a position by a half.
  constexpr std::size_t max_times = 1 << 19;
  if (times.size() < 2 || times.size() > max_times) return std::nullopt;
  const double interval = (times.back() - times.front()) / static_cast<double>(times.size() - 1);
  for (std::size_t k = 0; k < times.size(); ++k) {
    if (std::abs((times[k] - times.front()) / interval - static_cast<double>(k)) > 0.125)
      return std::nullopt;
  }
  return interval;
}

void replace_sensor(Circuit& circuit, const std::string& sensor, const TimedValues& values) {
  detail::CircuitData& data = *detail::Access::data(circuit);
  ir::Graph& graph = data.graph;
  const Field old = circuit.find(sensor);
  const Field exact = detail::broadcast(value_at(values, common_time(circuit)), old.type());
  const auto slot_of = [&](std::size_t plane) {
    return graph[detail::planes_of(old)[plane]].as<ir::Input>().slot;
  };
  const Field value = detail::make_field(exact, exact.type(), [&](std::size_t plane) {
    const ir::NodeId values = detail::planes_of(exact)[plane];
    const NumberFormat& format = data.slots[slot_of(plane)].storage.format;
    if (format.rounds())
      data.range_checks.push_back(
          {sensor, true, format, detail::range_flag(graph, values, format)});
    return graph.quantize(values, format);
  });
  const std::set<std::uint32_t> needed = ir::slots_read(graph, detail::planes_of(value));
  std::map<ir::NodeId, ir::NodeId> replacements;
  for (std::size_t k = 0; k < detail::planes_of(old).size(); ++k) {
    if (needed.contains(slot_of(k)))
      reject("the clock uses this sensor, so it cannot also say which frame the sensor has");
    replacements[detail::planes_of(old)[k]] = detail::planes_of(value)[k];
  }
  detail::rewrite_values(data, [&](ir::Graph&, ir::NodeId id, const ir::NodeIds&) {
    return replacements.contains(id) ? std::optional(replacements.at(id)) : std::nullopt;
  });
  // The sensor's slots need their declaration, which stays as a hidden one.
  data.declarations[data.declaration_named.extract(sensor).mapped()].info.name.clear();
  circuit.probe(sensor, value);
}

}  // namespace pinion
