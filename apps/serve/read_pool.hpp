#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <pinion/request.hpp>

namespace pinion::serve {

/// The values of a field, or of a window of it, at one time.
struct Snapshot {
  std::int64_t time = 0;
  std::shared_ptr<const Array> values;
};

/// Merges the reads that arrive while one request is in progress into a single next request, in
/// which equal reads appear once. Otherwise each client would wait one batch of steps for every
/// client ahead of it.
class ReadPool {
 public:
  explicit ReadPool(std::function<Reply(Request)> submit) : submit_(std::move(submit)) {}

  /// Reads a window, or the whole field if the window has no axes. The window must be valid, or the
  /// reads merged with it fail too.
  Snapshot read(const Window& window);

 private:
  struct MergedRead;

  void submit_merged(MergedRead& merged);

  std::function<Reply(Request)> submit_;
  std::mutex submit_mutex_;
  std::mutex open_mutex_;
  /// The merged read that has not been submitted yet, and which new reads join.
  std::shared_ptr<MergedRead> open_;
};

}  // namespace pinion::serve
