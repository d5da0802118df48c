#pragma once

#include <map>
#include <mutex>
#include <pinion/profile.hpp>

#include "actors/base/trace.hpp"
#include "actors/compile/compiled.hpp"

namespace pinion::actors {

/// Adds up one simulation's spans, and prints what the switches ask for. Any thread may call it.
class Profiler {
 public:
  /// `trace` may be null.
  Profiler(const Compiled& compiled, std::shared_ptr<Trace> trace);

  /// After a move. The times of the old plan's kernels are dropped.
  void set_plan(const Compiled& compiled);
  std::shared_ptr<const Plan> plan() const;

  /// Takes those of a whole batch.
  void add(Spans spans);
  /// For work that only a trace shows.
  bool is_tracing() const { return trace_ != nullptr; }
  void trace(const Span& span) { trace_->add(process_, span); }

  /// A call that steps has ended.
  void end_call();
  /// The simulation has ended. Only the first call does anything.
  void finish();

  Profile total() const;

 private:
  struct Totals {
    struct Entry {
      std::int64_t count = 0;
      double seconds = 0;
    };

    std::int64_t steps = 0;
    /// By phase and task.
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
