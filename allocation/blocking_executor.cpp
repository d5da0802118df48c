#include "allocation/blocking_executor.hpp"

#include <condition_variable>
#include <deque>
#include <mutex>
#include <thread>

namespace pinion {
namespace {

class ThreadedExecutor final : public Executor {
 public:
  explicit ThreadedExecutor(std::unique_ptr<BlockingExecutor> executor)
      : executor_(std::move(executor)) {}

  Spans prepare(const std::vector<PhaseId>& phases) override { return executor_->prepare(phases); }
  ChannelMemory channel_memory() const override { return executor_->channel_memory(); }

  bool wait_until_idle() override {
    thread_ = {};
    return executor_->wait_until_idle();
  }

  void submit(const Batch& batch) override {
    const std::scoped_lock lock(mutex_);
    queue_.push_back({batch});
    has_work_.notify_one();
  }

  void when_finished(std::function<void()> notify) override {
    std::unique_lock lock(mutex_);
    if (finished_ < queue_.size()) {
      queue_.back().notify = std::move(notify);
      return;
    }
    lock.unlock();
    notify();
  }

  std::optional<BatchResult> take_finished() override {
    const std::scoped_lock lock(mutex_);
    if (finished_ == 0) return std::nullopt;
    QueuedBatch queued = std::move(queue_.front());
    queue_.pop_front();
    --finished_;
    if (queued.failure) std::rethrow_exception(queued.failure);
    return std::move(queued.result);
  }

 private:
  struct QueuedBatch {
    Batch batch;
    std::function<void()> notify{};
    BatchResult result{};
    std::exception_ptr failure{};
  };

  void work(const std::stop_token& stop) {
    // After a failure the registers have no meaning, so later batches fail too.
    std::exception_ptr failure;
    std::unique_lock lock(mutex_);
    while (has_work_.wait(lock, stop, [&] { return finished_ < queue_.size(); })) {
      QueuedBatch& queued = queue_[finished_];
      lock.unlock();
      try {
        if (failure) std::rethrow_exception(failure);
        queued.result = executor_->run(queued.batch, stop);
      } catch (const std::exception&) {
        queued.failure = failure = std::current_exception();
      }
      lock.lock();
      ++finished_;
      if (queued.notify) queued.notify();
    }
  }

  std::unique_ptr<BlockingExecutor> executor_;
  std::mutex mutex_;
  std::condition_variable_any has_work_;
  std::deque<QueuedBatch> queue_;
  /// How many batches at the front of the queue have finished.
  std::size_t finished_ = 0;
  std::jthread thread_{[this](const std::stop_token& stop) { work(stop); }};
};

}  // namespace

std::unique_ptr<Executor> on_own_thread(std::unique_ptr<BlockingExecutor> executor) {
  return std::make_unique<ThreadedExecutor>(std::move(executor));
}

}  // namespace pinion
