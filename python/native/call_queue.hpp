// Passes the calls of a sensor or CPU kernel to a Python thread, and their results back.
#pragma once

#include <condition_variable>
#include <deque>
#include <future>
#include <mutex>
#include <optional>
#include <pinion/host.hpp>

namespace pinion::python {

/// Actors call Python functions through this queue, and so never take the GIL or own a Python
/// object. Closing the queue frees them, even if the function never returns.
class CallQueue {
 public:
  struct Call {
    /// The time of a sensor's frame.
    std::int64_t time = 0;
    std::vector<Array> inputs{};
    std::vector<FieldType> outputs{};
  };

  /// Waits for the answer to a call, and stores it in `outputs`. Returns false if the answer has no
  /// arrays, and throws if the call failed or the queue is closed.
  bool call(std::int64_t time, const std::vector<ConstView>& inputs,
            const std::vector<View>& outputs);

  /// Waits for the oldest call that has no answer. Returns nothing once the queue is closed.
  std::optional<Call> next();
  /// These answer the call that `next` returned.
  void answer(std::vector<Array> results);
  void fail(const std::string& reason);

  void close();

 private:
  using Answer = std::promise<std::vector<Array>>;

  Answer take_oldest();

  std::mutex mutex_;
  std::condition_variable has_changed_;
  std::deque<std::pair<Call, Answer>> waiting_;
  bool is_closed_ = false;
};

}  // namespace pinion::python
