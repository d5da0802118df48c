#pragma once

#include <mutex>
#include <pinion/simulation.hpp>

#include "apps/serve/quota.hpp"
#include "apps/serve/rate_meter.hpp"
#include "apps/serve/read_pool.hpp"

namespace pinion::serve {

struct ServiceStatus {
  Status simulation;
  double steps_per_second = 0;
  /// Counts changes other than steps, so that a client can tell when to read again.
  std::int64_t revision = 0;
  std::int64_t failures = 0;
  /// Whether the request that this status answers was cut short.
  bool is_cancelled = false;
};

/// Shares one simulation among many clients. It limits how many may wait for the simulation, so
/// that a connection is always left for `stop` and `status`.
class Service {
 public:
  explicit Service(Simulation simulation) : simulation_(std::move(simulation)) {}

  const Simulation& simulation() const { return simulation_; }
  /// Looks a field up by name. Throws an HttpError of status 404 if there is none.
  const FieldInfo& field(const std::string& name) const;

  ServiceStatus status();
  /// Reads a window, ahead of any waiting commands. A window without axes is the whole field.
  Snapshot read(const Window& window);
  /// Submits a request, and returns once it has taken effect. It cancels the request if
  /// `has_client_left` is given and becomes true.
  ServiceStatus command(Request request, const std::function<bool()>& has_client_left = {});
  ServiceStatus stop();
  /// Subscribes ahead of any waiting commands, as a read does.
  Subscription subscribe(Subscriber subscriber) const;

  /// Stops the simulation permanently, and ends every wait for it.
  void close();

 private:
  Reply submit(Request request, const std::function<bool()>& has_client_left = {});
  template <class Result>
  Result await(Future<Result> future, const std::function<bool()>& has_client_left = {}) const;

  Simulation simulation_;
  Quota commands_{64, "too many commands are waiting for the simulation"};
  Quota reads_{128, "too many reads are waiting for the simulation"};
  ReadPool pool_{[this](Request request) { return submit(std::move(request)); }};
  std::atomic<std::int64_t> revision_ = 0;
  std::atomic<bool> is_closed_ = false;

  std::mutex mutex_;
  bool is_closing_ = false;
  RateMeter rate_;
  bool was_failed_ = false;
  std::int64_t failures_ = 0;
};

}  // namespace pinion::serve
