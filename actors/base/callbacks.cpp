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

void CallbackScope::throw_if_active() {
  if (!is_in_callback) return;
  throw InputError(
      "a blocking call from inside a callback could wait for ever; use its _async form, and do not "
      "wait for the future there");
}

bool CallbackGate::run_if_open(const std::function<void()>& callback) {
  {
    const std::scoped_lock lock(mutex_);
    if (!is_open_) return false;
    ++running_;
  }
  const auto finish = [](CallbackGate* gate) {
    const std::scoped_lock lock(gate->mutex_);
    if (--gate->running_ == 0) gate->is_idle_.notify_all();
  };
  const std::unique_ptr<CallbackGate, decltype(finish)> running(this);
  const CallbackScope scope;
  callback();
  return true;
}

void CallbackGate::clear_interrupts() {
  const std::scoped_lock lock(mutex_);
  interrupts_.clear();
}

void CallbackGate::close() {
  std::unique_lock lock(mutex_);
  is_open_ = false;
  auto interrupts = std::exchange(interrupts_, {});
  lock.unlock();
  for (const auto& interrupt : std::exchange(interrupts, {})) interrupt();
  lock.lock();
  if (!is_in_callback) is_idle_.wait(lock, [&] { return running_ == 0; });
}

}  // namespace pinion::actors
