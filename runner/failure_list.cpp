#include "runner/failure_list.hpp"

namespace pinion::runner {

void FailureList::attempt(const std::function<void()>& work) {
  try {
    work();
  } catch (const std::exception& error) {
    add_current(error.what());
  } catch (...) {
    add_current("a function of the caller's threw something that is no std::exception");
  }
}

void FailureList::add_current(std::string message) {
  if (!is_empty() && messages_.back() == message) return;
  causes_.push_back(std::current_exception());
  messages_.push_back(std::move(message));
}

void FailureList::throw_any() const {
  if (!is_empty()) throw Runner::Failure(messages_.front(), causes_);
}

}  // namespace pinion::runner
