// Prints the microseconds that a step takes, and then the steps of one launch.
//   pinion-time MODEL STEPS [NAME=VALUE | --SWITCH=VALUE | @RECORDED_FIELD]...
#include <fmt/format.h>

#include "apps/bench/arguments.hpp"
#include "apps/bench/timing.hpp"

int main(int argc, char** argv) {
  using namespace pinion;
  return bench::run(argc, argv, [](const bench::Arguments& arguments) {
    const Simulation simulation = Runtime(arguments.config).launch(arguments.circuit());
    const double us = bench::median_us(simulation, arguments.count, [&] {
      simulation.submit({.steps = arguments.count, .recordings = arguments.recordings}).get();
    });
    fmt::print("{:.3f} {}\n", us, simulation.status().steps_per_launch);
  });
}
