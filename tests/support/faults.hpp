// Faults injected between Pinion and the OpenCL driver. The test program defines some functions of
// the OpenCL API itself, and passes their calls on.
#pragma once

#include <cstdint>

namespace pinion::testing {

enum class Fault : std::uint8_t {
  none,
  enqueue_fails,
  memory_is_exhausted,
  /// As on PoCL, its callback never comes.
  event_fails,
  event_never_ends,
  callback_is_lost,
};

/// The fault lasts as long as this does.
class Injection {
 public:
  explicit Injection(Fault fault);
  ~Injection();
  Injection(const Injection&) = delete;
  Injection& operator=(const Injection&) = delete;
};

}  // namespace pinion::testing
