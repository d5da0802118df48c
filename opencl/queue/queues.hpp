#pragma once

#include <map>
#include <optional>

#include "opencl/queue/event_timer.hpp"
#include "optimizer/kernel/kernel_circuit.hpp"

namespace pinion::opencl {

using Events = std::vector<cl::Event>;

/// Where tasks are enqueued, and what each waits for. Libraries and copies need a queue that runs
/// in order. If there is an out-of-order one beside it, generated kernels go there, and events
/// make each task follow those whose results it reads, and each phase the one before.
class Queues {
 public:
  Queues(const cl::Context& context, const cl::Device& device, bool is_out_of_order, bool is_timed);

  const cl::CommandQueue& in_order() const { return in_order_; }
  /// Null unless work is timed.
  EventTimer* timer() { return timer_ ? &*timer_ : nullptr; }

  /// `enqueue(queue, events to wait for, its event)` launches one kernel.
  template <class Enqueue>
  void launch(const optimizer::Task& task, const TaskRun& run, const Enqueue& enqueue) {
    if (!is_out_of_order() && !timer_) return enqueue(in_order_, nullptr, nullptr);
    const Events waits = prerequisites_of(task);
    cl::Event done;
    enqueue(is_out_of_order() ? out_of_order_ : in_order_, &waits, &done);
    note_result(task, done);
    if (timer_)
      timer_->add({{is_out_of_order() ? out_of_order_track : in_order_track, {}, run}, done});
  }

  /// `enqueue()` puts any number of commands on the in-order queue.
  template <class Enqueue>
  void call(const optimizer::Task& task, const TaskRun& run, const Enqueue& enqueue) {
    if (!is_out_of_order() && !timer_) return enqueue();
    hold_in_order(prerequisites_of(task));
    note_result(task, bracket({in_order_track, {}, run}, enqueue));
  }

  /// The same for work that is no task. It follows all that was enqueued, and precedes the rest.
  template <class Enqueue>
  void transfer(const char* label, const Enqueue& enqueue) {
    join();
    if (!timer_) return enqueue();
    bracket({in_order_track, label}, enqueue);
  }

  void end_phase();
  /// Makes the in-order queue wait for the other.
  void join();
  /// The same after a batch that broke off. It never throws.
  void abandon();

  static constexpr const char* in_order_track = "compute queue";

 private:
  static constexpr const char* out_of_order_track = "out-of-order queue";

  bool is_out_of_order() const { return out_of_order_() != nullptr; }
  cl::Event mark() const;
  Events prerequisites_of(const optimizer::Task& task);
  void note_result(const optimizer::Task& task, const cl::Event& done);
  void hold_in_order(const Events& waits) const;

  template <class Enqueue>
  cl::Event bracket(Span span, const Enqueue& enqueue) {
    const cl::Event before = timer_ ? mark() : cl::Event();
    enqueue();
    cl::Event done = mark();
    if (timer_) timer_->add({std::move(span), done, before});
    return done;
  }

  cl::CommandQueue in_order_;
  cl::CommandQueue out_of_order_;
  std::optional<EventTimer> timer_;

  /// What ends the phases before this one. If empty, the in-order queue has it all.
  Events fence_;
  /// The events of this phase that write each register.
  std::multimap<optimizer::RegisterId, cl::Event> writers_;
  /// Those for which nothing waits yet.
  Events loose_ends_;
};

}  // namespace pinion::opencl
