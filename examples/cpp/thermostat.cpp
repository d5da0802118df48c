// Host code in a circuit: a sensor supplies the weather, a CPU operator takes the median
// temperature of a room, and an actuator reports it.
#include <algorithm>
#include <cmath>
#include <iostream>
#include <pinion/pinion.hpp>

int main() {
  using namespace pinion;
  const auto weather = [](const View& frame, std::int64_t time) {
    if (time == 2000) return Reading::ended;
    frame.set(0, 5 + 5 * std::sin(static_cast<double>(time) / 100));
    return Reading::data;
  };
  const CpuOperator median("median", {FieldType{}}, [](const auto& inputs, const auto& outputs) {
    std::vector<double> values = inputs[0].to_array().to_vector();
    const auto middle = values.begin() + std::ssize(values) / 2;
    std::ranges::nth_element(values, middle);
    outputs[0].set(0, *middle);
  });
  const auto report = [](const ConstView& value, std::int64_t time) {
    if (time % 500 == 499) std::cout << time << ": " << std::lround(value[0]) << " degrees\n";
  };

  Circuit circuit;
  const Field outside = circuit.sensor("outside", 0.0, Sensor{.read = weather});
  const State room = circuit.state("room", circuit.zeros({32, 32}));
  const Field felt = median(room);
  room.set_next(room + 0.1 * laplacian(room, outside) + 0.1 * (felt < 20));
  circuit.actuator("felt", felt, Actuator{.write = report});

  const Simulation simulation = Runtime().launch(circuit);
  simulation.run();
  const std::int64_t last = simulation.wait();
  std::cout << "the weather ended at " << last << '\n';
}
