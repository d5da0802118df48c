// The samples that subscribers want, and those that they have yet to take.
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

  /// Takes back those that had failed.
  void restart();

  std::vector<Sampler> samplers() const;
  /// Whether more steps may be taken.
  bool have_room() const;
  /// How many samples one batch may hold, for the slowest subscriber to take them promptly.
  std::int64_t max_samples() const;

  /// Queues a sample of a batch that has landed.
  void deliver(const Sampler& sampler, Sample sample, const PendingBatch& batch);
  /// Whether all samples up to those of this flight have been taken.
  bool have_received(std::uint64_t batch_number) const;

  std::optional<RunCallback> next_call();
  void handle(const CallbackDone& done);

 private:
  struct Delivery {
    std::uint64_t batch_number;
    Reply samples{};
    std::int64_t count = 0;
  };

  struct Entry {
    CheckedRecordings recordings;
    /// The first is the one that it has, if it is busy.
    std::deque<Delivery> deliveries{};
    bool is_busy = false;
    bool has_failed = false;
    std::int64_t max_samples = 1;
  };

  std::map<SubscriberId, Entry> all_;
};

}  // namespace pinion::actors
