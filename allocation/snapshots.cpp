#include "allocation/snapshots.hpp"

#include <algorithm>
#include <cmath>

#include "core/support/arithmetic.hpp"
#include "core/support/messages.hpp"

namespace pinion::allocation {
namespace {

/// A budget is too small if a block would be stepped over more often than this.
constexpr std::int64_t max_passes = 16;
// The default budget is the largest of these three.
constexpr std::int64_t default_bytes = std::int64_t{1} << 30;
constexpr std::int64_t default_snapshots = 32;
constexpr std::int64_t default_passes = 3;

/// Returns the most blocks that can be gone back over with so many passes, and so many snapshots
/// besides the one that is being used. That is the binomial coefficient, if it is below 2^60.
std::int64_t reach(std::int64_t kept, std::int64_t passes) {
  const auto [low, high] = std::minmax(kept, passes);
  if (low < 0) return 0;
  double blocks = 1;
  for (std::int64_t k = 1; k <= low && blocks < 0x1p60; ++k)
    blocks = std::round(blocks * static_cast<double>(high + k) / static_cast<double>(k));
  return static_cast<std::int64_t>(std::min(blocks, 0x1p60));
}

/// Returns the least number that reaches `blocks` together with `other`, which must be 1 or more.
/// The reach is symmetric, so this gives the passes for some snapshots too.
std::int64_t least_with(std::int64_t other, std::int64_t blocks) {
  std::int64_t low = 0;
  for (std::int64_t high = blocks; low < high;) {
    const std::int64_t middle = low + (high - low) / 2;
    reach(other, middle) >= blocks ? high = middle : low = middle + 1;
  }
  return low;
}

/// Formats a size as the switch takes it, rounded up.
std::string as_budget(std::int64_t bytes) {
  for (const auto& [unit, power] : {std::pair("GiB", 30), {"MiB", 20}, {"KiB", 10}}) {
    const std::int64_t size = std::int64_t{1} << power;
    if (bytes >= 1000 * size || (bytes >= size && bytes % size == 0))
      return fmt::format("{}{}", ceil_div(bytes, size), unit);
  }
  return fmt::format("{}B", bytes);
}

}  // namespace

SnapshotPlan::SnapshotPlan(std::int64_t blocks, std::int64_t snapshot_bytes,
                           std::optional<std::int64_t> budget, std::int64_t available)
    : blocks_(blocks), snapshots_(blocks) {
  if (snapshot_bytes == 0 || blocks == 0) return;
  const std::int64_t least = (least_with(max_passes, blocks) + 1) * snapshot_bytes;
  const std::int64_t ample =
      std::max(default_snapshots, least_with(default_passes, blocks) + 1) * snapshot_bytes;
  if (budget.value_or(least) < least) {
    reject("the gradient-memory of {} is too small: this gradient needs at least {}",
           format_bytes(static_cast<double>(*budget)), as_budget(least));
  }
  if (available < least) {
    reject("this gradient needs at least {} for its snapshots, but its device has only {} left",
           as_budget(least),
           format_bytes(static_cast<double>(std::max<std::int64_t>(available, 0))));
  }
  const std::int64_t usual =
      std::max(least, std::min(std::max(default_bytes, ample), available / 2));
  snapshots_ = std::min(blocks, std::min(budget.value_or(usual), available) / snapshot_bytes);
}

std::int64_t SnapshotPlan::advances() const {
  if (blocks_ <= 1) return 0;
  const std::int64_t passes = least_with(snapshots_ - 1, blocks_);
  return passes * blocks_ - reach(snapshots_, passes - 1);
}

std::int64_t SnapshotPlan::next_distance(std::int64_t held, std::int64_t remaining) const {
  // These count the newest snapshot, but not the one that is made just to be used at once.
  const std::int64_t kept = snapshots_ - held;
  if (kept <= 1) return remaining - 1;
  const std::int64_t passes = least_with(kept, remaining);
  return std::min(reach(kept, passes - 1), remaining - reach(kept - 1, passes - 1));
}

}  // namespace pinion::allocation
