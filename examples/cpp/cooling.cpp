// A whole run: a band of heat spreads over a plate until the plate is even. The run prints a probe,
// saves a series and a picture, and keeps a checkpoint, from which it resumes if run again.
#include <filesystem>
#include <iostream>
#include <pinion/pinion.hpp>

int main() {
  pinion::Circuit circuit;
  const pinion::Field x = circuit.coordinates({32, 32}, 1);
  const pinion::State u = circuit.state("u", 1 + cos(x * (6.283185307179586 / 32)));
  u.set_next(u + 0.2 * laplacian(u, pinion::Border::cyclic));
  const pinion::Field peak = field_reduce_max(u);
  circuit.probe("peak", peak);
  circuit.probe("is_even", peak < 1.01);

  pinion::RunOptions options{
      .steps = 100'000,
      .until = pinion::Recording{"is_even", 50},
      .check_finite = true,
      .outputs = {{.field = "peak", .every = 200},
                  {.field = "u", .path = "u.npy", .every = 100},
                  {.field = "u", .path = "u.png", .style = {.colormap = "magma"}}},
      .checkpoint = {.path = "cooling.h5", .every = 500},
      .print = [](std::string_view lines) { std::cout << lines; }};
  if (std::filesystem::exists("cooling.h5")) options.resume.path = "cooling.h5";

  const pinion::Runtime runtime;
  pinion::Runner runner(runtime, circuit, options);
  std::cout << "starting at step " << runner.simulation().time() << '\n';
  const pinion::RunResult result = runner.run();
  if (!result.problem.empty()) {
    std::cerr << result.problem << '\n';
    return 1;
  }
  if (result.end == pinion::RunResult::End::until)
    std::cout << "even at step " << result.time << '\n';
}
