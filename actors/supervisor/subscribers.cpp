#include "actors/supervisor/subscribers.hpp"

#include <algorithm>
#include <ranges>

namespace pinion::actors {

void Subscribers::add(SubscriberId id, CheckedRecordings recordings) {
  all_.emplace(id, Entry{std::move(recordings)});
}

std::vector<Sampler> Subscribers::samplers() const {
  std::vector<Sampler> samplers;
  for (const auto& [id, entry] : all_) {
    for (std::size_t k = 0; k < entry.recordings.size(); ++k)
      samplers.push_back({entry.recordings[k], id, k});
  }
  return samplers;
}

bool Subscribers::have_room() const {
  return std::ranges::all_of(all_ | std::views::values,
                             [](const Entry& entry) { return entry.deliveries.size() < 2; });
}

std::int64_t Subscribers::max_samples() const {
  std::int64_t limit = 4096;
  for (const auto& [id, entry] : all_) limit = std::min(limit, entry.max_samples);
  return limit;
}

void Subscribers::deliver(const Sampler& sampler, Sample sample, const PendingBatch& batch) {
  const auto found = all_.find(*sampler.subscriber);
  if (found == all_.end() || found->second.has_failed) return;
  Entry& entry = found->second;
  if (entry.deliveries.empty() || entry.deliveries.back().batch_number != batch.number ||
      entry.deliveries.back().count == 0)
    entry.add_delivery(batch.number, batch.end_time);
  entry.deliveries.back().samples.recordings[sampler.index].push_back(std::move(sample));
  ++entry.deliveries.back().count;
}

void Subscribers::announce(const SimulationFailure& failure, std::uint64_t batch_number) {
  for (auto& [id, entry] : all_) entry.add_delivery(batch_number, failure.time).failure = failure;
}

Reply& Subscribers::Entry::add_delivery(std::uint64_t batch_number, std::int64_t time) {
  deliveries.push_back({batch_number, {.time = time}});
  deliveries.back().samples.recordings.resize(recordings.size());
  return deliveries.back().samples;
}

bool Subscribers::have_received(std::uint64_t batch_number) const {
  return std::ranges::all_of(all_ | std::views::values, [&](const Entry& entry) {
    return entry.deliveries.empty() || entry.deliveries.front().batch_number > batch_number;
  });
}

std::optional<RunCallback> Subscribers::next_call() {
  for (auto& [id, entry] : all_) {
    if (entry.is_busy || entry.deliveries.empty()) continue;
    entry.is_busy = true;
    Reply& samples = entry.deliveries.front().samples;
    const std::int64_t time = samples.time;
    return RunCallback{
        .callback = {CallbackId::subscriber, id}, .time = time, .samples = std::move(samples)};
  }
  return std::nullopt;
}

void Subscribers::handle(const CallbackDone& done) {
  const auto found = all_.find(done.callback.number);
  if (found == all_.end()) return;
  Entry& entry = found->second;
  if (const auto count = static_cast<double>(entry.deliveries.front().count); count > 0) {
    entry.max_samples =
        static_cast<std::int64_t>(std::clamp(batch_seconds * count / done.seconds, 1.0, 1e6));
  }
  entry.is_busy = false;
  entry.deliveries.pop_front();
  entry.has_failed = !done.failure.empty();
  if (entry.has_failed)
    std::erase_if(entry.deliveries, [](const Delivery& one) { return one.count > 0; });
}

void Subscribers::restart() {
  for (auto& [id, entry] : all_) entry.has_failed = false;
}

}  // namespace pinion::actors
