// Times the workloads that have the host in every step, and saves a result for bench.py to check.
// Prints microseconds a step.
//   pinion-loops MODEL STEPS folder=FOLDER [copy=true] [--SWITCH=VALUE]...
// A model with a sensor is the video, which cycles through FOLDER/frames.npy. Its frames stay in
// the sensor's pinned buffers, as a camera's would, unless `copy` has each one copied there.
#include <fmt/format.h>

#include "apps/bench/arguments.hpp"
#include "apps/bench/timing.hpp"

namespace pinion::bench {
namespace {

double video(const Arguments& arguments, Circuit& circuit, const std::string& folder, bool copies) {
  const Array stack = load_array(folder + "/frames.npy");
  const std::int64_t count = stack.shape()[0];
  std::vector<std::uint8_t> frames(stack.size());
  for (std::size_t i = 0; i < frames.size(); ++i) frames[i] = static_cast<std::uint8_t>(stack[i]);

  const auto read = [&](const View& frame, std::int64_t time) {
    if (copies || time < count) {
      std::copy_n(&frames[time % count * frame.size()], frame.size(),
                  frame.values<std::uint8_t>().begin());
    }
    return Reading::data;
  };
  Array last_mask;
  const auto write = [&](const ConstView& mask, std::int64_t time) {
    if (time == arguments.count - 1 && last_mask.size() == 1) last_mask = mask.to_array();
  };
  circuit.connect("frame", Sensor{.read = read, .buffers = static_cast<unsigned>(count)});
  circuit.connect("mask", Actuator{.write = write, .encoding = Encoding::scaled_bytes});
  const Simulation simulation = Runtime(arguments.config).launch(circuit);
  const double us =
      median_us(simulation, arguments.count, [&] { simulation.step(arguments.count); });
  save_array(folder + "/result.npy", last_mask);
  return us;
}

double closed_loop(const Arguments& arguments, Circuit& circuit, const std::string& folder) {
  circuit.set_initial("u", load_array(folder + "/start.npy"));
  const Simulation simulation = Runtime(arguments.config).launch(circuit);
  const double us = median_us(simulation, arguments.count, [&] {
    double mean = 0;
    for (std::int64_t step = 0; step < arguments.count; ++step) {
      mean = simulation.submit({.sets = {{"gain", 0.5 - mean}}, .steps = 1, .reads = {"mean"}})
                 .get()
                 .reads[0]
                 .scalar();
    }
  });
  save_array(folder + "/result.npy", simulation.read("u"));
  return us;
}

}  // namespace
}  // namespace pinion::bench

int main(int argc, char** argv) {
  using namespace pinion;
  return bench::run(argc, argv, [](bench::Arguments arguments) {
    const std::string folder = arguments.take("folder", ".");
    const bool copies = arguments.take("copy", "false") == "true";
    Circuit circuit = arguments.circuit();
    const bool is_video =
        std::ranges::count(circuit.fields(), FieldRole::sensor, &FieldInfo::role) > 0;
    fmt::print("{:.3f}\n", is_video ? bench::video(arguments, circuit, folder, copies)
                                    : bench::closed_loop(arguments, circuit, folder));
  });
}
