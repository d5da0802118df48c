#pragma once

#include <map>
#include <memory>
#include <mutex>

#include "opencl/device/api.hpp"
#include "opencl/device/device.hpp"

namespace pinion::opencl {

/// A buffer that registers and stored arrays can share. Only a sole owner may write to it. Whoever
/// has enqueued work on it must stay an owner until that work has ended.
using SharedBuffer = std::shared_ptr<const cl::Buffer>;

/// Allocates the buffers of one context. Any thread may call it.
class BufferPool : public std::enable_shared_from_this<BufferPool> {
 public:
  /// With `keeps_spares`, a buffer that loses its last owner is kept to be given out again.
  BufferPool(cl::Context context, const Device& device, bool keeps_spares);

  const cl::Context& context() const { return context_; }
  /// Returns a buffer with any contents. Its `number` should differ from those of buffers that are
  /// used with it.
  SharedBuffer take(std::int64_t bytes, std::optional<std::size_t> number = {});

 private:
  cl::Buffer allocate(std::int64_t bytes, std::size_t number) const;

  cl::Context context_;
  /// The unit of the buffers' offsets, or 0 if they need none.
  std::size_t alignment_;
  std::int64_t largest_bytes_;
  bool keeps_spares_;
  std::mutex mutex_;
  std::multimap<std::int64_t, cl::Buffer> spares_;
  std::size_t allocated_ = 0;
};

}  // namespace pinion::opencl
