#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <pinion/request.hpp>

namespace pinion::serve {

struct Snapshot {
  std::int64_t time = 0;
  std::shared_ptr<const Array> values;
};

/// Joins the reads that arrive while one request is under way into the next, and makes equal ones
/// once. Otherwise each client would wait for a batch of steps for every client ahead of it.
class ReadPool {
 public:
  explicit ReadPool(std::function<Reply(Request)> submit) : submit_(std::move(submit)) {}

  /// A window without axes is the whole field. It must be valid, or it fails the others too.
  Snapshot read(const Window& window);

 private:
  struct Round;

  void carry_out(Round& round);

  std::function<Reply(Request)> submit_;
  std::mutex turn_;
  std::mutex joining_;
  /// The one that has not been submitted yet.
  std::shared_ptr<Round> open_;
};

}  // namespace pinion::serve
