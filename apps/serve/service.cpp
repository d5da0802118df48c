#include "apps/serve/service.hpp"

#include <algorithm>

namespace pinion::serve {
namespace {

HttpError shutting_down() { return {HttpStatus::unavailable, "the server is shutting down"}; }

}  // namespace

/// Waits for a future, or throws once the service is closed. A reset can wait forever for a sensor,
/// and that must not keep the server from closing.
template <class Result>
Result Service::await(Future<Result> future, const std::function<bool()>& has_client_left) const {
  while (future.wait_for(std::chrono::milliseconds(100)) != std::future_status::ready) {
    if (is_closed_) throw shutting_down();
    if (has_client_left && has_client_left()) future.cancel();
  }
  return future.get();
}

const FieldInfo& Service::field(const std::string& name) const {
  const std::vector<FieldInfo>& fields = simulation_.fields();
  const auto found = std::ranges::find(fields, name, &FieldInfo::name);
  if (found != fields.end()) return *found;
  try {
    // This read fails, with a message that suggests a similar name.
    simulation_.read(name);
  } catch (const InputError& error) {
    throw HttpError(HttpStatus::not_found, "{}", error.what());
  }
  throw HttpError(HttpStatus::not_found, "there is no field '{}'", name);
}

ServiceStatus Service::status() {
  const std::scoped_lock lock(mutex_);
  ServiceStatus status{.simulation = {}, .revision = revision_};
  status.simulation = simulation_.status();
  status.steps_per_second = rate_.measure(
      status.simulation.steps, status.simulation.is_running || status.simulation.is_stepping);
  const bool is_failed = !status.simulation.failure.empty();
  if (!std::exchange(was_failed_, is_failed) && is_failed) ++failures_;
  status.failures = failures_;
  return status;
}

Snapshot Service::read(const Window& window) {
  const Lease slot = reads_.take(1);
  return pool_.read(window);
}

ServiceStatus Service::command(Request request, const std::function<bool()>& has_client_left) {
  const bool changes =
      request.reset || !request.sets.empty() || !request.writes.empty() || !request.patches.empty();
  const Lease slot = commands_.take(1);
  const Reply reply = submit(std::move(request), has_client_left);
  if (changes) ++revision_;
  ServiceStatus after = status();
  // Other clients' steps may have followed already.
  after.simulation.time = reply.time;
  after.is_cancelled = reply.is_cancelled;
  return after;
}

ServiceStatus Service::stop() {
  await(simulation_.stop_async());
  return status();
}

Subscription Service::subscribe(Subscriber subscriber) const {
  return await(simulation_.subscribe_async(std::move(subscriber)));
}

Reply Service::submit(Request request, const std::function<bool()>& has_client_left) {
  std::unique_lock lock(mutex_);
  if (is_closing_) throw shutting_down();
  if (request.steps > 0 || request.run) rate_.begin_stepping(simulation_.status().steps);
  Future<Reply> reply = simulation_.submit(std::move(request));
  lock.unlock();
  return await(std::move(reply), has_client_left);
}

void Service::close() {
  {
    const std::scoped_lock lock(mutex_);
    if (std::exchange(is_closing_, true)) return;
  }
  simulation_.stop_async().wait();
  is_closed_ = true;
}

}  // namespace pinion::serve
