#pragma once

#include "apps/serve/service.hpp"

namespace pinion::serve {

/// The server's own counters, which the simulation's status does not cover.
struct Counters {
  std::atomic<std::int64_t> requests = 0;
  std::atomic<std::int64_t> request_errors = 0;
  std::atomic<std::int64_t> checkpoint_errors = 0;
};

/// Returns the body of /metrics, in Prometheus's text format.
std::string metrics_text(const ServiceStatus& status, const Counters& counters,
                         std::string_view model);

}  // namespace pinion::serve
