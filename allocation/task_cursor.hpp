// Follows a phase's tasks through its loops, for an executor that decides on the host where to go.
#pragma once

#include <pinion/error.hpp>

#include "allocation/plan.hpp"

namespace pinion::allocation {

class TaskCursor {
 public:
  /// Goes through the tasks from `first` up to `end`, in a phase that began at `time`.
  TaskCursor(const optimizer::KernelCircuit& circuit, PhaseId phase, std::int64_t time,
             std::size_t first, std::size_t end)
      : circuit_(&circuit), phase_(phase), time_(time), task_(first), end_(end) {}

  bool is_done() const { return task_ >= end_; }
  PhaseId phase() const { return phase_; }
  std::size_t place() const { return task_; }
  const optimizer::Task& task() const { return circuit_->phases[phase_].tasks[task_]; }
  /// Returns the time that the current task is given: in a loop, the count of its iterations.
  std::int64_t time() const { return loops_.empty() ? time_ : loops_.back().iteration; }

  /// Moves past some tasks. From an `end_repeat` it goes back to the loop's start.
  void advance(std::size_t tasks = 1);
  /// At a `repeat`, whether the loop has begun, so that the next decision is about its condition.
  bool has_entered() const { return !loops_.empty() && loops_.back().start == task_; }
  /// At a `repeat`, returns the register whose value `decide` needs, if it needs one.
  std::optional<RegisterId> wanted() const;
  /// At a `repeat`, takes one decision, after which the cursor may still be there. Throws
  /// EndlessLoop.
  void decide(double value);

 private:
  struct ActiveLoop {
    std::size_t start;
    std::int64_t iteration;
    std::int64_t end;
  };

  const optimizer::Repeat& repeat() const { return circuit_->loops[task().subject]; }
  bool is_exhausted() const { return loops_.back().iteration + repeat().steps > loops_.back().end; }

  const optimizer::KernelCircuit* circuit_;
  PhaseId phase_;
  std::int64_t time_;
  std::size_t task_;
  std::size_t end_;
  std::vector<ActiveLoop> loops_;
};

}  // namespace pinion::allocation
