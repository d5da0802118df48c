// A service that has its own CAF system. Its controller actor steers a simulation to a set point,
// with one request for each turn of the loop.
#include <caf/actor_system_config.hpp>
#include <caf/event_based_actor.hpp>
#include <cmath>
#include <iostream>
#include <pinion/pinion.hpp>
#include <pinion/supervisor.hpp>

namespace {

constexpr double set_point = 20;

void steer(caf::event_based_actor* self, const pinion::Supervisor& plate, double mean) {
  const pinion::Request turn{
      .sets = {{"heat", 0.05 * (set_point - mean)}}, .steps = 10, .reads = {"mean"}};
  self->request(plate, caf::infinite, turn)
      .then(
          [=](const pinion::Reply& reply) {
            const double now = reply.reads[0].scalar();
            if (std::abs(now - set_point) > 0.01) return steer(self, plate, now);
            std::cout << "settled at time " << reply.time << '\n';
          },
          [](const caf::error& error) { std::cerr << pinion::message_of(error) << '\n'; });
}

}  // namespace

int main() {
  pinion::Circuit circuit;
  const pinion::State u = circuit.state("u", circuit.zeros({64, 64}));
  u.set_next(u + 0.2 * laplacian(u, pinion::Border::reflect) + circuit.param("heat", 0.0));
  circuit.probe("mean", field_reduce_mean(u));

  caf::actor_system_config settings;
  settings.set("scheduler.policy", caf::atom("sharing"));
  caf::actor_system system(settings);
  const pinion::Runtime runtime({.thread_sharing = true});
  system.spawn(steer, pinion::spawn_supervisor(system, runtime, circuit), 0.0);
  // The system now waits for the controller, with whose handle the supervisor ends too.
}
