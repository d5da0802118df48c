#pragma once

#include <chrono>
#include <condition_variable>
#include <list>
#include <thread>

#include "apps/serve/history.hpp"
#include "apps/serve/service.hpp"

namespace pinion::serve {

/// Records small fields at every step, for as long as some client asks. Recording slows the
/// simulation, so each request holds only for a limited time.
class Recorder {
 public:
  /// The limits on the real numbers of one field, and of all fields that have a history.
  static constexpr std::int64_t max_field_reals = 1024;
  static constexpr std::int64_t max_total_reals = 4096;

  struct Recorded {
    bool is_recording = false;
    std::vector<Interval> intervals{};
  };

  explicit Recorder(Service& service) : service_(service) {}

  /// Records these fields from the present step on, for at least `duration`.
  void record(const std::vector<std::string>& names, std::chrono::milliseconds duration);
  /// Returns the names of the fields that are being recorded.
  std::vector<std::string> names();
  Recorded read(const std::string& name, RealSpan reals);

 private:
  using Clock = std::chrono::steady_clock;

  /// The fields that one request started. They share a subscription, since each subscription takes
  /// a thread, and a message for every batch of steps.
  struct Group {
    std::vector<std::string> names{};
    Clock::time_point end{};
    Subscription subscription{};
  };

  struct Track {
    std::int64_t reals = 0;
    /// The subscription shares it, since a delivery can outlast the recorder.
    std::shared_ptr<History> history = std::make_shared<History>();
    /// What `steps_undone` gave when the recording ended. It is empty during a recording.
    std::optional<std::int64_t> undone_at_end{};
  };

  Group* group_of(const std::string& name);
  void make_room(const std::map<std::string, Track>& started);
  std::int64_t steps_undone() const;
  void drop_outdated_tracks();
  void end_groups_when_due(const std::stop_token& stop);

  Service& service_;
  Quota waiting_{32, "too many requests to record are waiting for the simulation"};
  /// Held for the whole of `record`, which waits for the simulation without `mutex_`.
  std::mutex record_mutex_;
  std::mutex mutex_;
  std::map<std::string, Track> tracks_;
  std::list<Group> groups_;
  std::condition_variable_any groups_changed_;
  std::jthread timer_{[this](const std::stop_token& stop) { end_groups_when_due(stop); }};
};

}  // namespace pinion::serve
