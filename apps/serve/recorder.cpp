#include "apps/serve/recorder.hpp"

#include <algorithm>

namespace pinion::serve {

void Recorder::record(const std::vector<std::string>& names, std::chrono::milliseconds duration) {
  std::map<std::string, Track> started;
  for (const std::string& name : names) {
    const std::int64_t reals = reals_in(service_.field(name).type);
    if (reals > max_field_reals) {
      refuse("'{}' has {} real numbers, and the limit for a recording is {}; probe a part of it",
             name, reals, max_field_reals);
    }
    started[name].reals = reals;
  }
  const Lease slot = waiting_.take(1);
  const std::scoped_lock record_lock(record_mutex_);
  std::unique_lock lock(mutex_);
  std::erase_if(started, [&](const auto& entry) { return group_of(entry.first) != nullptr; });
  drop_outdated_tracks();
  make_room(started);
  for (const std::string& name : names) {
    if (Group* group = group_of(name)) group->end = std::max(group->end, Clock::now() + duration);
  }
  if (started.empty()) return;

  Group group;
  Subscriber subscriber;
  std::vector<std::shared_ptr<History>> histories;
  for (auto& [name, track] : started) {
    if (tracks_.contains(name)) track.history = tracks_.at(name).history;
    group.names.push_back(name);
    subscriber.recordings.push_back({name});
    histories.push_back(track.history);
  }
  subscriber.receive = [histories](const Reply& reply) {
    for (std::size_t k = 0; k < histories.size(); ++k) histories[k]->add(reply.recordings[k]);
  };
  lock.unlock();
  group.subscription = service_.subscribe(std::move(subscriber));
  group.end = Clock::now() + duration;
  lock.lock();
  for (auto& [name, track] : started) tracks_[name] = std::move(track);
  groups_.push_back(std::move(group));
  groups_changed_.notify_one();
}

std::vector<std::string> Recorder::names() {
  const std::scoped_lock lock(mutex_);
  std::vector<std::string> all;
  for (const auto& [name, track] : tracks_) {
    if (!track.undone_at_end) all.push_back(name);
  }
  return all;
}

Recorder::Recorded Recorder::read(const std::string& name, RealSpan reals) {
  const std::scoped_lock lock(mutex_);
  drop_outdated_tracks();
  const auto found = tracks_.find(name);
  if (found == tracks_.end()) return {};
  return {!found->second.undone_at_end, found->second.history->intervals(reals)};
}

Recorder::Group* Recorder::group_of(const std::string& name) {
  const auto found = std::ranges::find_if(
      groups_, [&](const Group& group) { return std::ranges::count(group.names, name) > 0; });
  return found == groups_.end() ? nullptr : &*found;
}

/// Drops the histories of ended recordings if the new ones need their memory. Throws if that would
/// not be enough.
void Recorder::make_room(const std::map<std::string, Track>& started) {
  std::int64_t needed = 0;
  std::int64_t ended = 0;
  for (const auto& [name, track] : started) needed += track.reals;
  for (const auto& [name, track] : tracks_) {
    if (!started.contains(name)) (track.undone_at_end ? ended : needed) += track.reals;
  }
  if (needed > max_total_reals) {
    refuse("that would record {} real numbers at each step, and the limit is {}", needed,
           max_total_reals);
  }
  if (needed + ended <= max_total_reals) return;
  std::erase_if(tracks_, [&](const auto& entry) {
    return entry.second.undone_at_end && !started.contains(entry.first);
  });
}

/// Returns a number that steps leave as it is, and that a reset or a restore changes, whether it
/// comes through the server or not.
std::int64_t Recorder::steps_undone() const {
  const Status status = service_.simulation().status();
  return status.steps - status.time;
}

/// Drops the histories that missed a reset or a restore, since they describe another run.
void Recorder::drop_outdated_tracks() {
  const auto has_ended = [](const auto& entry) { return entry.second.undone_at_end.has_value(); };
  if (std::ranges::none_of(tracks_, has_ended)) return;
  const std::int64_t undone = steps_undone();
  std::erase_if(tracks_, [&](const auto& entry) {
    return has_ended(entry) && entry.second.undone_at_end != undone;
  });
}

void Recorder::end_groups_when_due(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  while (!stop.stop_requested()) {
    const auto next = std::ranges::min_element(groups_, {}, &Group::end);
    const auto has_new_group = [&, count = groups_.size()] { return groups_.size() > count; };
    if (next == groups_.end()) {
      groups_changed_.wait(lock, stop, has_new_group);
    } else if (const Clock::time_point end = next->end; end > Clock::now()) {
      groups_changed_.wait_until(lock, stop, end, has_new_group);
    } else {
      const std::int64_t undone = steps_undone();
      for (const std::string& name : next->names) tracks_.at(name).undone_at_end = undone;
      groups_.erase(next);
    }
  }
}

}  // namespace pinion::serve
