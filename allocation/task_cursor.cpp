#include "allocation/task_cursor.hpp"

#include <cmath>
#include <limits>

namespace pinion::allocation {

void TaskCursor::advance(std::size_t tasks) {
  if (task().kind != optimizer::Task::end_repeat) {
    task_ += tasks;
    return;
  }
  loops_.back().iteration += repeat().steps;
  task_ = loops_.back().start;
}

std::optional<RegisterId> TaskCursor::wanted() const {
  if (!has_entered()) return repeat().count_register;
  return is_exhausted() ? std::nullopt : repeat().condition;
}

void TaskCursor::decide(double value) {
  const optimizer::Repeat& loop = repeat();
  if (!has_entered()) {
    std::int64_t count = loop.count.value_or(std::numeric_limits<std::int64_t>::max());
    if (loop.count_register)
      count = static_cast<std::int64_t>(std::fmin(std::fmax(std::ceil(value), 0), ir::max_integer));
    std::int64_t left = count;
    for (const std::int64_t steps : loop.earlier) left %= steps;
    return loops_.push_back({task_, count - left, count});
  }
  if (is_exhausted() || (loop.condition && value == 0)) {
    loops_.pop_back();
    task_ = circuit_->phases[phase_].end_of_loop(task_);
  } else if (!loop.is_bounded() && time() == circuit_->max_iterations) {
    throw EndlessLoop(circuit_->describe_endless_loop(loop.place, phase_, time_));
  }
  ++task_;
}

}  // namespace pinion::allocation
