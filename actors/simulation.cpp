#include <pinion/simulation.hpp>

#include "actors/base/spin_wait.hpp"
#include "actors/field_reader.hpp"
#include "actors/gradient/loss.hpp"
#include "actors/supervisor/supervisor_link.hpp"
#include "core/fields/checkpoint_entry.hpp"
#include "core/support/messages.hpp"

namespace pinion {
namespace {

using actors::CallbackScope;
using actors::Respond;
using actors::SupervisorLink;

actors::Caller this_caller() { return std::hash<std::thread::id>{}(std::this_thread::get_id()); }

actors::RequestKey new_key(const SupervisorLink& link) { return {this_caller(), link.new_id()}; }

template <class Extract>
auto submit_request(const SupervisorLink& link, Request request, Extract extract) {
  const actors::RequestKey key = new_key(link);
  const auto submission = [&](Respond respond) {
    return actors::Submission{std::move(request), key, std::move(respond)};
  };
  return link.ask(key, submission, extract);
}

template <class Extract>
auto query_status(const SupervisorLink& link, Extract extract) {
  using Result = std::invoke_result_t<Extract, const Status&>;
  const auto promise = std::make_shared<std::promise<Result>>();
  Future<Result> future(promise->get_future());
  link.send({actors::ReportMessage{[promise, extract](const actors::StatusReport& report) {
    promise->set_value(extract(report.status));
  }}});
  return future;
}

void ignore_reply(const Reply& /*reply*/) {}
std::int64_t time_reached(const Reply& reply) { return reply.time; }
Checkpoint checkpoint_of(const Reply& reply) { return std::move(*reply.checkpoint); }

Subscriber per_sample_subscriber(const std::string& field, std::int64_t every,
                                 std::function<void(const Sample&)> receive) {
  if (!receive) return {};
  return {{{field, every}}, [receive = std::move(receive)](const Reply& reply) {
            std::ranges::for_each(reply.recordings[0], std::cref(receive));
          }};
}

/// Returns the simulation for a blocking call. Inside a callback it throws, before any request has
/// been sent.
const Simulation& blocking(const Simulation& simulation) {
  CallbackScope::throw_if_active();
  return simulation;
}

}  // namespace

Window window_on_rows(const FieldInfo& field, std::int64_t first, std::int64_t count) {
  const Shape& shape = field.type.shape;
  if (shape.empty()) reject("'{}' has no axis, and so no rows", field.name);
  const Box box = Band{first, count}.within(shape);
  return {field.name, box.first, box.counts, Shape(shape.size(), 1)};
}

void detail::prepare_to_wait(const std::function<bool()>& is_ready) {
  CallbackScope::throw_if_active();
  if (actors::has_cores_to_spin()) actors::spin_until(is_ready);
}

Future<Reply> Simulation::submit(Request request) const {
  return submit_request(*link_, std::move(request), std::identity{});
}

Future<std::int64_t> Simulation::step_async(std::int64_t count) const {
  return submit_request(*link_, {.steps = count}, time_reached);
}

Future<void> Simulation::run_async() const {
  return submit_request(*link_, {.run = true}, ignore_reply);
}

Future<std::int64_t> Simulation::run_for_async(std::int64_t count) const {
  const actors::RequestKey key = new_key(*link_);
  const auto message = [&](Respond respond) {
    return actors::RunForMessage{count, key, std::move(respond)};
  };
  return link_->ask(key, message, time_reached);
}

Future<std::int64_t> Simulation::wait_async() const {
  const actors::RequestKey key = new_key(*link_);
  const auto message = [&](Respond respond) {
    return actors::WaitMessage{key, std::move(respond)};
  };
  return link_->ask(key, message, time_reached);
}

Future<std::int64_t> Simulation::stop_async() const {
  link_->request_stop();
  const auto message = [](Respond respond) { return actors::StopMessage{std::move(respond)}; };
  return link_->ask({}, message, time_reached);
}

Future<void> Simulation::reset_async() const {
  return submit_request(*link_, {.reset = true}, ignore_reply);
}

Future<Checkpoint> Simulation::checkpoint_async() const {
  return submit_request(*link_, {.checkpoint = true}, checkpoint_of);
}

Future<void> Simulation::restore_async(Checkpoint checkpoint) const {
  return submit_request(
      *link_, {.restore = std::make_shared<const Checkpoint>(std::move(checkpoint))}, ignore_reply);
}

Future<void> Simulation::set_async(const std::string& name, Array value) const {
  Request request;
  request.sets.emplace(name, std::move(value));
  return submit_request(*link_, std::move(request), ignore_reply);
}

Future<void> Simulation::write_async(const std::string& name, Array value) const {
  Request request;
  request.writes.emplace(name, std::move(value));
  return submit_request(*link_, std::move(request), ignore_reply);
}

Future<Array> Simulation::read_async(const std::string& name) const {
  return submit_request(*link_, {.reads = {name}},
                        [](Reply&& reply) { return std::move(reply.reads[0]); });
}

Future<std::vector<Array>> Simulation::read_many_async(std::vector<std::string> names) const {
  return submit_request(*link_, {.reads = std::move(names)},
                        [](Reply&& reply) { return std::move(reply.reads); });
}

Future<Subscription> Simulation::subscribe_async(const std::string& field, std::int64_t every,
                                                 std::function<void(const Sample&)> receive) const {
  return subscribe_async(per_sample_subscriber(field, every, std::move(receive)));
}

Future<Subscription> Simulation::subscribe_async(Subscriber subscriber) const {
  if (!subscriber.on_failure || !subscriber.recordings.empty()) {
    if (!subscriber.receive) reject("a subscription needs a function to receive with");
    if (subscriber.recordings.empty()) reject("a subscription needs at least one field");
  }
  const actors::SubscriberId id = link_->new_id();
  const auto gate = std::make_shared<actors::CallbackGate>();
  std::vector<Recording> recordings = subscriber.recordings;
  actors::HostCallback callback = actors::make_callback(std::move(subscriber));
  callback.call = [gate, call = std::move(callback.call)](const actors::RunCallback& delivery) {
    gate->run_if_open([&] { call(delivery); });
    return Reading::data;
  };
  Subscription subscription;
  subscription.registration_.reset(gate.get(), [id, gate, link = std::weak_ptr(link_)](void*) {
    if (const auto alive = link.lock()) alive->send({actors::UnsubscribeMessage{id}});
    gate->close();
  });
  const auto make_message = [&](Respond respond) {
    return actors::SubscribeCallbackMessage{
        {id, std::move(recordings), this_caller(), std::move(respond)}, std::move(callback)};
  };
  const auto pending = std::make_shared<Subscription>(std::move(subscription));
  return link_->ask({}, make_message, [pending](const Reply&) { return std::move(*pending); });
}

Future<std::int64_t> Simulation::time_async() const {
  return query_status(*link_, [](const Status& status) { return status.time; });
}

Future<Status> Simulation::status_async() const {
  return query_status(*link_, [](const Status& status) { return status; });
}

void Simulation::move_to(const Placement& placement) const {
  CallbackScope::throw_if_active();
  link_->move_to(placement, link_->compile_for(placement));
}

Gradient Simulation::gradient(std::int64_t steps, const std::string& loss,
                              const std::vector<std::string>& wrt,
                              const GradientOptions& options) const {
  CallbackScope::throw_if_active();
  actors::Hold hold(link_, true);
  return actors::gradient_of_loss(*link_, hold, steps, loss, wrt, options, link_->stop_token());
}

CircuitGraph Simulation::graph() const { return link_->graph(); }

Profile Simulation::profile() const { return link_->profiler().total(); }

const std::vector<FieldInfo>& Simulation::fields() const { return link_->fields(); }

Metadata Simulation::metadata() const { return link_->circuit().metadata(); }

std::int64_t Simulation::step(std::int64_t count) const {
  return blocking(*this).step_async(count).get();
}
void Simulation::run() const { blocking(*this).run_async().get(); }
std::int64_t Simulation::run_for(std::int64_t count) const {
  return blocking(*this).run_for_async(count).get();
}

std::int64_t Simulation::wait() const { return blocking(*this).wait_async().get(); }
std::int64_t Simulation::stop() const { return blocking(*this).stop_async().get(); }
void Simulation::reset() const { blocking(*this).reset_async().get(); }
std::int64_t Simulation::time() const { return blocking(*this).time_async().get(); }
Status Simulation::status() const { return blocking(*this).status_async().get(); }

Checkpoint Simulation::checkpoint() const { return blocking(*this).checkpoint_async().get(); }

Checkpoint Simulation::checkpoint_in_place() const {
  CallbackScope::throw_if_active();
  const auto make_message = [](Respond respond) {
    return actors::Submission{{.checkpoint = true}, {this_caller()}, std::move(respond), true};
  };
  Checkpoint checkpoint = link_->ask({}, make_message, checkpoint_of).get();
  for (Checkpoint::Entry& entry : checkpoint.fields) {
    if (!is_large_state(entry.info, checkpoint.precision)) continue;
    entry.read_rows = RowsByBoxes{
        entry.info.type.shape,
        actors::field_reader(*this, entry.info.name, checkpoint.time, "a checkpoint in place")};
  }
  return checkpoint;
}

void Simulation::restore(Checkpoint checkpoint) const {
  blocking(*this).restore_async(std::move(checkpoint)).get();
}

void Simulation::set(const std::string& name, Array value) const {
  blocking(*this).set_async(name, std::move(value)).get();
}

void Simulation::write(const std::string& name, Array value) const {
  blocking(*this).write_async(name, std::move(value)).get();
}

Array Simulation::read(const std::string& name) const {
  return blocking(*this).read_async(name).get();
}

std::vector<Array> Simulation::read_many(std::vector<std::string> names) const {
  return blocking(*this).read_many_async(std::move(names)).get();
}

Subscription Simulation::subscribe(const std::string& field, std::int64_t every,
                                   std::function<void(const Sample&)> receive) const {
  return subscribe(per_sample_subscriber(field, every, std::move(receive)));
}

Subscription Simulation::subscribe(Subscriber subscriber) const {
  return blocking(*this).subscribe_async(std::move(subscriber)).get();
}

}  // namespace pinion
