#include "actors/embedding/tasks.hpp"

#include "actors/gradient/loss.hpp"

namespace pinion::actors {
namespace {

/// Throws if a task has been cancelled, and otherwise makes later cancellations fail. The first to
/// request the stop decides, so the task's answer always agrees with that to a `Cancel`.
void refuse_later_cancellation(std::stop_source stop, const std::string& task) {
  if (!stop.request_stop()) throw Stopped(task + " was cancelled");
}

void run_task(caf::event_based_actor* /*self*/, const std::function<void()>& task) { task(); }

}  // namespace

Tasks::~Tasks() {
  for (auto& [number, task] : running_) {
    task.stop.request_stop();
    task.deliver(std::make_exception_ptr(Error("the simulation was released")));
  }
}

void Tasks::start(Caller caller, const messages::Move& message, Deliver deliver) {
  const auto work = [message](SupervisorLink& link, Hold& hold, const std::stop_source& stop) {
    std::shared_ptr<Compiled> destination;
    {
      const std::stop_callback let_others_go(stop.get_token(), [&hold] { hold.release(); });
      hold.wait();
      if (!stop.stop_requested()) destination = link.compile_for(message.placement);
    }
    refuse_later_cancellation(stop, "the move");
    return link.move_to(message.placement, std::move(destination), hold.key());
  };
  start({{caller, message.id}, false, std::move(deliver)}, work);
}

void Tasks::start(Caller caller, const messages::GetGradient& message, Deliver deliver) {
  const auto work = [message](SupervisorLink& link, Hold& hold, const std::stop_source& stop) {
    Gradient gradient = gradient_of_loss(link, hold, message.steps, message.loss, message.wrt,
                                         message.options, stop.get_token());
    refuse_later_cancellation(stop, "the gradient");
    return gradient;
  };
  start({{caller, message.id}, true, std::move(deliver)}, work);
}

void Tasks::start(Task task, const Work& work) {
  const std::uint64_t number = link_->new_id();
  const auto hold = std::make_shared<Hold>(link_, task.is_gradient, send_);
  const std::function run = [=, this, link = link_, stop = task.stop,
                             self = supervisor_.address()] {
    const auto result = std::make_shared<Result>();
    try {
      *result = work(*link, *hold, stop);
    } catch (...) {
      *result = std::current_exception();
    }
    hold->release();
    // CAF lets only an actor itself fulfil its promises.
    post(self, Invoke{[this, number, result] {
           running_.extract(number).mapped().deliver(std::move(*result));
         }});
  };
  running_.emplace(number, std::move(task));
  supervisor_.system().spawn<caf::detached>(run_task, run);
}

bool Tasks::cancel(const CancelMessage& message) {
  bool has_cancelled = false;
  for (auto& [number, task] : running_)
    has_cancelled |= message.selects(task.key, task.is_gradient) && task.stop.request_stop();
  return has_cancelled;
}

void Tasks::cancel_gradients() {
  for (auto& [number, task] : running_) {
    if (task.is_gradient) task.stop.request_stop();
  }
}

}  // namespace pinion::actors
