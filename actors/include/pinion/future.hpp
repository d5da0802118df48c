#pragma once

#include <functional>
#include <future>
#include <utility>

namespace pinion {

namespace detail {
/// Throws inside a callback. Otherwise it gives a prompt answer a moment to arrive.
void prepare_to_wait(const std::function<bool()>& is_ready);
}  // namespace detail

/// A `std::future` on which waiting inside a callback is an error, where it could otherwise hang.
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
