#include "actors/supervisor/subscribers.hpp"

#include <algorithm>
#include <ranges>

namespace pinion::actors {

void Subscribers::add(SubscriberId id, Recordings recordings) {
  all_.emplace(id, Entry{std::move(recordings)});
}

std::vector<Recorder> Subscribers::recorders() const {
  std::vector<Recorder> recorders;
  for (const auto& [id, entry] : all_) {
    for (std::size_t k = 0; k < entry.recordings.size(); ++k)
      recorders.push_back({entry.recordings[k], id, k});
  }
  return recorders;
}

bool Subscribers::have_room() const {
  return std::ranges::all_of(all_ | std::views::values,
                             [](const Entry& entry) { return entry.owed.size() < 2; });
}

std::int64_t Subscribers::max_samples() const {
  std::int64_t most = max_launches;
  for (const auto& [id, entry] : all_) most = std::min(most, entry.max_samples);
  return most;
}

void Subscribers::deliver(const Recorder& recorder, Sample sample, const Flight& flight) {
  const auto found = all_.find(*recorder.subscriber);
  if (found == all_.end() || found->second.has_failed) return;
  Entry& entry = found->second;
  if (entry.owed.empty() || entry.owed.back().flight != flight.number) {
    entry.owed.push_back({flight.number, {.time = flight.end_time}});
    entry.owed.back().samples.recordings.resize(entry.recordings.size());
  }
  entry.owed.back().samples.recordings[recorder.place].push_back(std::move(sample));
  ++entry.owed.back().count;
}

bool Subscribers::have_taken(std::uint64_t flight) const {
  return std::ranges::all_of(all_ | std::views::values, [&](const Entry& entry) {
    return entry.owed.empty() || entry.owed.front().flight > flight;
  });
}

std::optional<CallHost> Subscribers::next_call() {
  for (auto& [id, entry] : all_) {
    if (entry.is_busy || entry.owed.empty()) continue;
    entry.is_busy = true;
    Reply& samples = entry.owed.front().samples;
    const std::int64_t time = samples.time;
    return CallHost{.host = {HostId::subscriber, id}, .time = time, .samples = std::move(samples)};
  }
  return std::nullopt;
}

void Subscribers::handle(const HostDone& done) {
  const auto found = all_.find(done.host.number);
  if (found == all_.end()) return;
  Entry& entry = found->second;
  const double seconds_each = done.seconds / static_cast<double>(entry.owed.front().count);
  entry.max_samples = static_cast<std::int64_t>(std::clamp(batch_seconds / seconds_each, 1.0, 1e6));
  entry.is_busy = false;
  entry.owed.pop_front();
  entry.has_failed = !done.failure.empty();
  if (entry.has_failed) entry.owed.clear();
}

void Subscribers::restart() {
  for (auto& [id, entry] : all_) entry.has_failed = false;
}

}  // namespace pinion::actors
