#include <pinion/simulation.hpp>

#include "actors/supervisor_link.hpp"

namespace pinion {
namespace {

/// A future, and the response that fulfils it with a part of the reply.
template <class Result>
std::pair<std::future<Result>, actors::Respond> promise_of(Result (*part)(Reply&)) {
  const auto promise = std::make_shared<std::promise<Result>>();
  return {promise->get_future(), [promise, part](actors::Outcome outcome) {
            if (auto* reply = std::get_if<Reply>(&outcome)) return promise->set_value(part(*reply));
            promise->set_exception(std::get<std::exception_ptr>(outcome));
          }};
}

Reply whole(Reply& reply) { return std::move(reply); }
std::int64_t time_reached(Reply& reply) { return reply.time; }

template <class Result>
std::future<Result> ask(const actors::SupervisorLink& link, Request request,
                        Result (*part)(Reply&)) {
  auto [future, respond] = promise_of(part);
  link.send(actors::Submission{std::move(request), std::this_thread::get_id(), std::move(respond)});
  return std::move(future);
}

}  // namespace

std::future<Reply> Simulation::submit(Request request) const {
  return ask(*link_, std::move(request), whole);
}

std::int64_t Simulation::step(std::int64_t count) const { return step_async(count).get(); }

std::future<std::int64_t> Simulation::step_async(std::int64_t count) const {
  return ask(*link_, {.steps = count}, time_reached);
}

std::int64_t Simulation::stop() const {
  auto [future, respond] = promise_of(time_reached);
  link_->send(actors::StopOrder{std::move(respond)});
  return future.get();
}

void Simulation::reset() const { submit({.reset = true}).get(); }

void Simulation::set(const std::string& name, Array value) const {
  Request request;
  request.sets.emplace(name, std::move(value));
  submit(std::move(request)).get();
}

void Simulation::write(const std::string& name, Array value) const {
  Request request;
  request.writes.emplace(name, std::move(value));
  submit(std::move(request)).get();
}

Array Simulation::read(const std::string& name) const {
  return std::move(submit({.reads = {name}}).get().reads[0]);
}

Status Simulation::status() const { return link_->report().status; }

const std::vector<FieldInfo>& Simulation::fields() const { return link_->fields(); }

}  // namespace pinion
