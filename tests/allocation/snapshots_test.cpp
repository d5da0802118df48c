// Follows plans of snapshots, and compares their work with the least that is possible.
#include "allocation/snapshots.hpp"

#include "tests/support/helpers.hpp"

namespace pinion::testing {
namespace {

using allocation::SnapshotPlan;

constexpr std::int64_t ample_memory = std::int64_t{1} << 40;

/// Goes back over all blocks, and returns the blocks stepped over and the most snapshots held.
std::pair<std::int64_t, std::int64_t> follow(const SnapshotPlan& plan, std::int64_t blocks) {
  Shape held{0};
  std::int64_t advances = 0;
  std::int64_t most = 1;
  for (std::int64_t block = blocks; block-- > 0; held.pop_back()) {
    while (held.back() < block) {
      const std::int64_t distance = plan.next_distance(std::ssize(held), block + 1 - held.back());
      REQUIRE((distance >= 1 && held.back() + distance <= block));
      held.push_back(held.back() + distance);
      advances += distance;
      most = std::max<std::int64_t>(most, std::ssize(held));
    }
  }
  return {advances, most};
}

TEST_CASE("a plan of snapshots keeps to its budget, and steps as little as any schedule can") {
  constexpr std::int64_t max_blocks = 150;
  // The least advances for each number of blocks, by trying each place for the next snapshot.
  Shape least(max_blocks + 1, ample_memory);
  least[1] = 0;
  for (std::int64_t snapshots = 2; snapshots <= 12; ++snapshots) {
    const Shape with_one_fewer = least;
    for (std::int64_t blocks = 2; blocks <= max_blocks; ++blocks) {
      for (std::int64_t next = 1; next < blocks; ++next)
        least[blocks] = std::min(least[blocks], next + with_one_fewer[blocks - next] + least[next]);
      if (snapshots == 2 && blocks > 17) continue;
      CAPTURE(snapshots);
      CAPTURE(blocks);
      const SnapshotPlan plan(blocks, 100, 100 * snapshots + 99, ample_memory);
      const auto [advances, most] = follow(plan, blocks);
      CHECK(advances == least[blocks]);
      CHECK(plan.advances() == advances);
      CHECK(plan.snapshots() == std::min(snapshots, blocks));
      CHECK(most == plan.snapshots());
    }
  }
}

TEST_CASE("too little memory for snapshots is refused with the least that would do") {
  constexpr std::int64_t size = 8 << 20;
  check_mentions(error_of([] { SnapshotPlan(100'000, size, 8 * size - 1, ample_memory); }),
                 {"gradient-memory", "at least 64MiB"});
  check_mentions(error_of([] { SnapshotPlan(100'000, size, {}, 8 * size - 1); }),
                 {"its device", "at least 64MiB"});
  CHECK(SnapshotPlan(100'000, size, 8 * size, ample_memory).snapshots() == 8);
  CHECK(SnapshotPlan(100'000, size, {}, 8 * size).snapshots() == 8);
  CHECK(SnapshotPlan(100'000, size, ample_memory, 20 * size).snapshots() == 20);
}

}  // namespace
}  // namespace pinion::testing
