#include "apps/serve/read_pool.hpp"

#include <algorithm>
#include <future>

namespace pinion::serve {

struct ReadPool::MergedRead {
  Request request;
  std::promise<Reply> promise;
  std::shared_future<Reply> reply = promise.get_future();
};

namespace {

template <class Item, class Equal>
std::size_t find_or_add(std::vector<Item>& items, const Item& item, Equal equal) {
  const auto found = std::ranges::find_if(items, [&](const Item& one) { return equal(one, item); });
  if (found != items.end()) return found - items.begin();
  items.push_back(item);
  return items.size() - 1;
}

bool are_equal_windows(const Window& a, const Window& b) {
  return a.field == b.field && a.origin == b.origin && a.counts == b.counts &&
         a.strides == b.strides;
}

}  // namespace

Snapshot ReadPool::read(const Window& window) {
  const bool is_whole = window.counts.empty();
  std::unique_lock lock(open_mutex_);
  const bool is_first = open_ == nullptr;
  if (is_first) open_ = std::make_shared<MergedRead>();
  const std::shared_ptr<MergedRead> merged = open_;
  const std::size_t index = is_whole
                                ? find_or_add(merged->request.reads, window.field, std::equal_to())
                                : find_or_add(merged->request.windows, window, are_equal_windows);
  const std::shared_future<Reply> future = merged->reply;
  lock.unlock();

  if (is_first) submit_merged(*merged);
  const Reply& reply = future.get();
  return {reply.time, {merged, &(is_whole ? reply.reads : reply.windows).at(index)}};
}

void ReadPool::submit_merged(MergedRead& merged) {
  const std::scoped_lock submit_lock(submit_mutex_);
  {
    const std::scoped_lock lock(open_mutex_);
    open_.reset();
  }
  try {
    merged.promise.set_value(submit_(std::move(merged.request)));
  } catch (const std::exception&) {
    merged.promise.set_exception(std::current_exception());
  }
}

}  // namespace pinion::serve
