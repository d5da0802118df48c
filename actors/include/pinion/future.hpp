#pragma once

#include <functional>
#include <future>
#include <utility>

namespace pinion {

namespace detail {
/// Throws inside a callback. Elsewhere it may spin briefly, in case the result is about to arrive.
void prepare_to_wait(const std::function<bool()>& is_ready);
}  // namespace detail

/// A `std::future` that throws if it is waited for inside a callback, where waiting could deadlock.
template <class T>
class Future : public std::future<T> {
 public:
  Future() = default;
  explicit Future(std::future<T> plain) : std::future<T>(std::move(plain)) {}

  bool is_ready() const {
    return this->wait_for(std::chrono::seconds(0)) == std::future_status::ready;
  }
  void wait() const {
    if (!is_ready()) detail::prepare_to_wait([this] { return is_ready(); });
    std::future<T>::wait();
  }
  T get() {
    wait();
    return std::future<T>::get();
  }
};

}  // namespace pinion
