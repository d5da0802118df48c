// Faults injected between Pinion and the OpenCL driver. The test program defines some functions of
// the OpenCL API itself, and passes their calls on.
#pragma once

#include <cstdint>

namespace pinion::testing {

enum class Fault : std::uint8_t {
  none,
  enqueue_fails,
  memory_is_exhausted,
  build_fails,
  platform_fails,
  extensions_are_missing,
  /// Every kernel allows only 16 work-items in a group.
  groups_are_small,
  /// The device has neither subnormal numbers nor a fused multiply-add in f32.
  arithmetic_is_basic,
  /// The event fails and, as on PoCL, its callback is never called.
  event_fails,
  event_never_ends,
  callback_is_lost,
};

/// Injects a fault for the lifetime of this object.
class Injection {
 public:
  explicit Injection(Fault fault);
  ~Injection();
  Injection(const Injection&) = delete;
  Injection& operator=(const Injection&) = delete;
};

// These count what the driver has been asked for since the program started.
std::int64_t out_of_order_launches();
/// Returns the total size of the buffers over 2 MiB that have been created.
std::int64_t bytes_in_large_buffers();

}  // namespace pinion::testing
