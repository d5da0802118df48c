#pragma once

#include <atomic>
#include <functional>
#include <future>
#include <memory>
#include <utility>

namespace pinion {

namespace detail {

/// Throws inside a callback. Elsewhere it may spin briefly, in case the result is about to arrive.
void prepare_to_wait(const std::function<bool()>& is_ready);

struct Cancellation {
  std::function<void()> ask;
  std::atomic<bool> has_happened = false;
};

}  // namespace detail

/// A `std::future` whose request can be cancelled. It throws if it is waited for inside a callback,
/// where waiting could deadlock. Destroying it cancels nothing.
template <class T>
class Future : public std::future<T> {
 public:
  Future() = default;
  explicit Future(std::future<T> plain, std::shared_ptr<detail::Cancellation> cancellation = {})
      : std::future<T>(std::move(plain)), cancellation_(std::move(cancellation)) {}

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

  /// Cancels this request alone, without waiting. One that has begun takes no further steps, and
  /// one that has not changes nothing. Any thread may call this, even while another is in `get`.
  void cancel() const {
    if (cancellation_) cancellation_->ask();
  }
  /// Once the result is ready, returns whether `cancel` or a stop has cut the request short.
  bool is_cancelled() const { return cancellation_ && cancellation_->has_happened; }

 private:
  std::shared_ptr<detail::Cancellation> cancellation_;
};

}  // namespace pinion
