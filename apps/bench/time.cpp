// Prints the microseconds that a step takes by the wall clock: the median of five runs from reset,
// after one to warm up. Then it prints the steps of one launch.
//   pinion-time MODEL STEPS [NAME=VALUE | --SWITCH=VALUE | @RECORDED_FIELD]...
#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <pinion/pinion.hpp>

#include "apps/bench/arguments.hpp"

int main(int argc, char** argv) try {
  using namespace pinion;
  const bench::Arguments arguments({argv + 1, argv + argc});
  const Model model = load_model(arguments.model, arguments.overrides);
  const Simulation simulation = Runtime(arguments.config).launch(model.circuit);

  std::vector<double> times;
  for (int run = 0; run < 6; ++run) {
    simulation.reset();
    const auto start = std::chrono::steady_clock::now();
    simulation.submit({.steps = arguments.count, .recordings = arguments.recordings}).get();
    const std::chrono::duration<double, std::micro> taken =
        std::chrono::steady_clock::now() - start;
    if (run > 0) times.push_back(taken.count() / static_cast<double>(arguments.count));
  }
  std::ranges::sort(times);
  fmt::print("{:.3f} {}\n", times[2], simulation.status().steps_per_launch);
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "pinion-time: %s\n", error.what());
  return 1;
}
