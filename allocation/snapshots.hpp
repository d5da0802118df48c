// Plans which states a gradient keeps, and which it computes again, by Griewank's binomial
// schedule. It counts in **blocks** of steps, and takes the fewest that its snapshots allow.
#pragma once

#include <cstdint>
#include <optional>

namespace pinion::allocation {

class SnapshotPlan {
 public:
  /// Plans to go back over `blocks`, with snapshots of this size. It refuses a `budget` that is too
  /// small. Without one, it chooses one of at most `available` bytes, if that is enough.
  SnapshotPlan(std::int64_t blocks, std::int64_t snapshot_bytes, std::optional<std::int64_t> budget,
               std::int64_t available);

  /// The most snapshots that are held at once, including that of the first block.
  std::int64_t snapshots() const { return snapshots_; }
  /// The blocks that are stepped over in all, to make snapshots.
  std::int64_t advances() const;
  /// Returns how far beyond the newest snapshot to take the next one, while `held` are held and
  /// `remaining` blocks from the newest on are still to be gone back over. That must be 2 or more.
  std::int64_t next_distance(std::int64_t held, std::int64_t remaining) const;

 private:
  std::int64_t blocks_;
  std::int64_t snapshots_;
};

}  // namespace pinion::allocation
