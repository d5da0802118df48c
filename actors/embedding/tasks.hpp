// Runs the work for an embedded supervisor that blocks: moves and gradients. Each task has an actor
// with a thread of its own.
#pragma once

#include <map>
#include <pinion/supervisor.hpp>

#include "actors/base/caf.hpp"
#include "actors/supervisor/hold.hpp"

namespace pinion::actors {

/// Only the supervisor may call this class, and it must handle `Invoke`.
class Tasks {
 public:
  using Result = std::variant<Reply, Gradient, std::exception_ptr>;
  using Deliver = std::function<void(Result)>;

  /// `send` must queue a message at once, so that a task keeps its place among the requests.
  Tasks(caf::event_based_actor& supervisor, std::shared_ptr<SupervisorLink> link,
        SupervisorLink::Send send)
      : supervisor_(supervisor), link_(std::move(link)), send_(std::move(send)) {}
  /// Stops and fails the tasks that have not ended, without waiting for them.
  ~Tasks();
  Tasks(const Tasks&) = delete;
  Tasks& operator=(const Tasks&) = delete;

  void start(Caller caller, const messages::Move& message, Deliver deliver);
  void start(Caller caller, const messages::GetGradient& message, Deliver deliver);

  /// Returns whether the message has cancelled any task.
  bool cancel(const CancelMessage& message);
  void cancel_gradients();

 private:
  using Work = std::function<Result(SupervisorLink&, Hold&, const std::stop_source&)>;

  struct Task {
    RequestKey key;
    bool is_gradient;
    Deliver deliver;
    std::stop_source stop{};
  };

  void start(Task task, const Work& work);

  caf::event_based_actor& supervisor_;
  std::shared_ptr<SupervisorLink> link_;
  SupervisorLink::Send send_;
  std::map<std::uint64_t, Task> running_;
};

}  // namespace pinion::actors
