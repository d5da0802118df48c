#include "actors/base/callbacks.hpp"

#include <memory>
#include <pinion/error.hpp>
#include <utility>

namespace pinion::actors {
namespace {

thread_local bool is_in_callback = false;

}  // namespace

CallbackScope::CallbackScope() : was_active_(std::exchange(is_in_callback, true)) {}

CallbackScope::~CallbackScope() { is_in_callback = was_active_; }

bool CallbackScope::is_active() { return is_in_callback; }

void CallbackScope::refuse_to_block() {
  if (!is_in_callback) return;
  throw InputError(
      "a blocking call from inside a callback could wait for ever; use its _async form, and do not "
      "wait for the future there");
}

bool Gate::pass(const std::function<void()>& callback) {
  {
    const std::scoped_lock lock(mutex_);
    if (!is_open_) return false;
    ++inside_;
  }
  const auto leave = [](Gate* gate) {
    const std::scoped_lock lock(gate->mutex_);
    if (--gate->inside_ == 0) gate->is_clear_.notify_all();
  };
  const std::unique_ptr<Gate, decltype(leave)> leaving(this);
  const CallbackScope scope;
  callback();
  return true;
}

void Gate::spare_callbacks() {
  const std::scoped_lock lock(mutex_);
  interrupts_.clear();
}

void Gate::close() {
  std::unique_lock lock(mutex_);
  is_open_ = false;
  auto interrupts = std::exchange(interrupts_, {});
  lock.unlock();
  for (const auto& interrupt : std::exchange(interrupts, {})) interrupt();
  lock.lock();
  if (!is_in_callback) is_clear_.wait(lock, [&] { return inside_ == 0; });
}

}  // namespace pinion::actors
