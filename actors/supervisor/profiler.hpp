#pragma once

#include <map>
#include <mutex>
#include <pinion/profile.hpp>

#include "actors/base/trace.hpp"
#include "actors/compile/compiled.hpp"

namespace pinion::actors {

/// Adds up one simulation's spans, and prints the profiles that the switches ask for. It is
/// thread-safe.
class Profiler {
 public:
  /// `trace` may be null.
  Profiler(const Compiled& compiled, std::shared_ptr<Trace> trace);

  /// Switches to the new plan after a move, and drops the times of the old plan's kernels.
  void set_plan(const Compiled& compiled);
  std::shared_ptr<const Plan> plan() const;

  /// Adds the spans of one whole batch.
  void add(Spans spans);
  /// Returns whether `trace` may be called. It records work that appears in a trace but in no
  /// profile.
  bool is_tracing() const { return trace_ != nullptr; }
  void trace(const Span& span) { trace_->add(process_, span); }

  /// Reports that a request with steps has ended, and prints its profile if a switch asks for that.
  void end_call();
  /// Prints the last profile and writes the trace, as the simulation ends. Later calls do nothing.
  void finish();

  Profile total() const;

 private:
  struct Totals {
    struct Entry {
      std::int64_t count = 0;
      double seconds = 0;
    };

    std::int64_t steps = 0;
    /// The totals for each task, keyed by phase and task number.
    std::map<std::pair<PhaseId, std::size_t>, Entry> tasks{};
  };

  void add_build_time(const Span& span);
  void add_task(const Span& span);
  void report_if_due();
  Profile summary_of(const Totals& totals) const;
  void print_and_clear(Totals& totals) const;

  const Config config_;
  const Log log_;

  const std::shared_ptr<Trace> trace_;
  const int process_;

  mutable std::mutex mutex_;
  std::shared_ptr<const Plan> plan_;
  std::vector<BuildPhase> build_;
  Totals total_;
  Totals since_report_;
  Totals since_call_;
  bool is_finished_ = false;
};

}  // namespace pinion::actors
