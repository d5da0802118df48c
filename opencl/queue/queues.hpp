#pragma once

#include <map>
#include <optional>

#include "opencl/queue/event_timer.hpp"
#include "optimizer/kernel/kernel_circuit.hpp"

namespace pinion::opencl {

using Events = std::vector<cl::Event>;

/// A device's command queues, and the dependencies between the tasks on them. Libraries and copies
/// need an in-order queue. If there is also an out-of-order queue, generated kernels go there.
/// Events then make each task wait for the tasks whose results it reads, and each phase for the
/// phase before.
class Queues {
 public:
  Queues(const cl::Context& context, const cl::Device& device, bool is_out_of_order, bool is_timed);

  const cl::CommandQueue& in_order() const { return in_order_; }
  /// Returns the timer, or null if work is not timed.
  EventTimer* timer() { return timer_ ? &*timer_ : nullptr; }

  /// Launches one kernel, by calling `enqueue(queue, events to wait for, event to set)`.
  template <class Enqueue>
  void launch(const optimizer::Task& task, const TaskRun& run, const Enqueue& enqueue) {
    if (!is_out_of_order() && !timer_) return enqueue(in_order_, nullptr, nullptr);
    const Events waits = prerequisites_of(task);
    cl::Event done;
    enqueue(is_out_of_order() ? out_of_order_ : in_order_, &waits, &done);
    record_writer(task, done);
    if (timer_)
      timer_->add({{is_out_of_order() ? out_of_order_track : in_order_track, {}, run}, done});
  }

  /// Runs a task on the in-order queue, by calling `enqueue()`, which may add any number of
  /// commands.
  template <class Enqueue>
  void call(const optimizer::Task& task, const TaskRun& run, const Enqueue& enqueue) {
    if (!is_out_of_order() && !timer_) return enqueue();
    wait_in_order(prerequisites_of(task));
    record_writer(task, enqueue_marked({in_order_track, {}, run}, enqueue));
  }

  /// Works like `call`, for a copy that is not a task of the plan. The copy runs after everything
  /// enqueued before it, and before everything enqueued later.
  template <class Enqueue>
  void transfer(const char* label, const Enqueue& enqueue) {
    join();
    if (!timer_) return enqueue();
    enqueue_marked({in_order_track, label}, enqueue);
  }

  void end_phase();
  /// Makes the in-order queue wait for the out-of-order queue.
  void join();
  /// Joins the queues after a batch that failed partway. It never throws.
  void abandon();

  static constexpr const char* in_order_track = "compute queue";

 private:
  static constexpr const char* out_of_order_track = "out-of-order queue";

  bool is_out_of_order() const { return out_of_order_() != nullptr; }
  cl::Event enqueue_marker() const;
  Events prerequisites_of(const optimizer::Task& task);
  void record_writer(const optimizer::Task& task, const cl::Event& done);
  void wait_in_order(const Events& waits) const;

  template <class Enqueue>
  cl::Event enqueue_marked(Span span, const Enqueue& enqueue) {
    const cl::Event before = timer_ ? enqueue_marker() : cl::Event();
    enqueue();
    cl::Event done = enqueue_marker();
    if (timer_) timer_->add({std::move(span), done, before});
    return done;
  }

  cl::CommandQueue in_order_;
  cl::CommandQueue out_of_order_;
  std::optional<EventTimer> timer_;

  /// The events that end the earlier phases. It is empty if all earlier work is ordered by the
  /// in-order queue.
  Events fence_;
  /// The events of the current phase's tasks, by the register that they write.
  std::multimap<optimizer::RegisterId, cl::Event> writers_;
  /// The events that no command waits for yet.
  Events unawaited_;
};

}  // namespace pinion::opencl
