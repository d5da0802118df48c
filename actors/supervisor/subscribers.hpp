// Tracks which samples the subscribers want, and queues those that they have not yet received.
#pragma once

#include <deque>
#include <map>
#include <optional>

#include "actors/supervisor/job.hpp"

namespace pinion::actors {

class Subscribers {
 public:
  void add(SubscriberId id, CheckedRecordings recordings);
  void remove(SubscriberId id) { all_.erase(id); }

  /// Resumes deliveries to the subscribers that had failed.
  void restart();

  std::vector<Sampler> samplers() const;
  /// Returns whether every subscriber's queue is short enough for more steps to be taken.
  bool have_room() const;
  /// Returns how many samples one batch may hold, so that the slowest subscriber handles them
  /// promptly.
  std::int64_t max_samples() const;

  /// Queues a sample from a completed batch.
  void deliver(const Sampler& sampler, Sample sample, const PendingBatch& batch);
  /// Queues a failure for every subscriber. It counts as part of the batch with this number.
  void announce(const SimulationFailure& failure, std::uint64_t batch_number);
  /// Returns whether the subscribers have received all samples of this batch and of earlier ones.
  bool have_received(std::uint64_t batch_number) const;

  std::optional<RunCallback> next_call();
  void handle(const CallbackDone& done);

 private:
  struct Delivery {
    std::uint64_t batch_number;
    Reply samples{};
    /// The number of samples, which is 0 for a failure.
    std::int64_t count = 0;
  };

  struct Entry {
    CheckedRecordings recordings;
    /// The outstanding deliveries. While the subscriber is busy, it is handling the first.
    std::deque<Delivery> deliveries{};
    bool is_busy = false;
    bool has_failed = false;
    std::int64_t max_samples = 1;

    Reply& add_delivery(std::uint64_t batch_number, std::int64_t time);
  };

  std::map<SubscriberId, Entry> all_;
};

}  // namespace pinion::actors
