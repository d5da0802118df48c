#include "core/support/host_memory.hpp"

#include <malloc.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <fstream>

#include "core/support/messages.hpp"

namespace pinion {
namespace {

struct MemoryLimit {
  char option;
  std::int64_t allowed;
  std::int64_t used;
};

/// Returns the limit that leaves the least room.
std::optional<MemoryLimit> tightest_limit() {
  // The first column has the pages of the whole address space, and the sixth those of data.
  std::array<std::int64_t, 6> pages{};
  std::ifstream usage("/proc/self/statm");
  for (std::int64_t& count : pages) usage >> count;
  std::optional<MemoryLimit> tightest;
  for (const auto resource : {RLIMIT_AS, RLIMIT_DATA}) {
    rlimit limit{};
    if (::getrlimit(resource, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY) continue;
    const bool is_data = resource == RLIMIT_DATA;
    const MemoryLimit found{is_data ? 'd' : 'v', static_cast<std::int64_t>(limit.rlim_cur),
                            pages[is_data ? 5 : 0] * ::sysconf(_SC_PAGESIZE)};
    if (!tightest || found.allowed - found.used < tightest->allowed - tightest->used)
      tightest = found;
  }
  return tightest;
}

}  // namespace

std::int64_t physical_bytes() { return ::sysconf(_SC_PHYS_PAGES) * ::sysconf(_SC_PAGESIZE); }

std::optional<std::int64_t> allocatable_bytes(std::int64_t reserve) {
  const std::optional<MemoryLimit> limit = tightest_limit();
  if (!limit) return std::nullopt;
  return std::max<std::int64_t>(limit->allowed - limit->used - reserve, 1);
}

void share_heap_if_limited() {
  if (tightest_limit()) ::mallopt(M_ARENA_MAX, 1);
}

std::string describe_memory_limit() {
  const std::optional<MemoryLimit> limit = tightest_limit();
  if (!limit) return {};
  return fmt::format(" (ulimit -{} limits this process to {}, of which {} is in use)",
                     limit->option, format_bytes(static_cast<double>(limit->allowed)),
                     format_bytes(static_cast<double>(limit->used)));
}

}  // namespace pinion
