#include <pinion/pinion.hpp>

#include <iostream>

int main() {
  pinion::Circuit circuit;
  pinion::State u = circuit.state("u", circuit.zeros({64, 64}));
  pinion::Field heat = circuit.param("heat", 0.5);
  u.set_next(u + 0.2 * laplacian(u, pinion::Border::cyclic) + heat);
  circuit.probe("total", field_reduce_sum(u));

  pinion::Runtime runtime{pinion::Config{}};
  pinion::Simulation simulation = runtime.launch(circuit);
  simulation.step(10);
  simulation.set("heat", 1.0);
  simulation.step_async(10).get();
  std::cout << simulation.read("total").scalar() << '\n';
}
