#pragma once

#include <filesystem>
#include <map>
#include <mutex>

#include "allocation/span.hpp"
#include "core/support/log.hpp"

namespace pinion::actors {

/// Collects the spans of a runtime in Chrome's trace format, with a process for each simulation and
/// a thread for each track. It is thread-safe.
class Trace {
 public:
  /// Throws if the path cannot be written.
  explicit Trace(std::filesystem::path path);

  int add_process(const std::string& device);
  void add(int process, const Span& span);

  /// Writes all spans so far to the file. This runs as a simulation ends, so a failure is only
  /// logged as a warning.
  void write(const Log& log) const;

 private:
  /// One trace thread of a track. Viewers drop spans that overlap on one thread, so a track gets as
  /// many lanes as it needs.
  struct Lane {
    int thread;
    double busy_until;
  };

  int thread_for(int process, const Span& span);

  const std::filesystem::path path_;
  mutable std::mutex mutex_;
  int processes_ = 0;
  int threads_ = 1'000'000;
  std::map<std::pair<int, std::string>, std::vector<Lane>> lanes_;
  std::string events_;
  std::int64_t dropped_ = 0;
};

}  // namespace pinion::actors
