#include "python/native/call_queue.hpp"

#include <algorithm>
#include <utility>

namespace pinion::python {
namespace {

constexpr const char* closed_reason = "the simulation has been closed";

void store(const Array& result, const View& output) {
  const Encoding encoding = result.precision() == Precision::f64 ? Encoding::f64 : Encoding::f32;
  if (encoding == output.encoding() && result.bytes().size() == output.bytes().size()) {
    std::ranges::copy(result.bytes(), output.bytes().begin());
  } else {
    output.assign(result);
  }
}

}  // namespace

bool CallQueue::call(std::int64_t time, const std::vector<ConstView>& inputs,
                     const std::vector<View>& outputs) {
  Call call{time};
  for (const ConstView& input : inputs) call.inputs.push_back(input.to_array());
  for (const View& output : outputs) call.outputs.push_back(output.type());
  std::future<std::vector<Array>> answered;
  {
    const std::scoped_lock lock(mutex_);
    if (is_closed_) throw Error(closed_reason);
    answered = waiting_.emplace_back(std::move(call), Answer()).second.get_future();
  }
  has_changed_.notify_one();
  const std::vector<Array> results = answered.get();
  if (results.empty()) return false;
  for (std::size_t k = 0; k < outputs.size(); ++k) store(results.at(k), outputs[k]);
  return true;
}

std::optional<CallQueue::Call> CallQueue::next() {
  std::unique_lock lock(mutex_);
  has_changed_.wait(lock, [&] { return is_closed_ || !waiting_.empty(); });
  if (is_closed_) return std::nullopt;
  return std::move(waiting_.front().first);
}

/// If `close` has answered the call already, this returns a promise that nobody waits for.
CallQueue::Answer CallQueue::take_oldest() {
  const std::scoped_lock lock(mutex_);
  if (waiting_.empty()) return {};
  Answer oldest = std::move(waiting_.front().second);
  waiting_.pop_front();
  return oldest;
}

void CallQueue::answer(std::vector<Array> results) { take_oldest().set_value(std::move(results)); }

void CallQueue::fail(const std::string& reason) {
  take_oldest().set_exception(std::make_exception_ptr(Error(reason)));
}

void CallQueue::close() {
  const std::scoped_lock lock(mutex_);
  is_closed_ = true;
  for (auto& [call, answer] : std::exchange(waiting_, {}))
    answer.set_exception(std::make_exception_ptr(Error(closed_reason)));
  has_changed_.notify_all();
}

}  // namespace pinion::python
