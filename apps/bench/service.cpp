// Measures latency, throughput and memory as a service sees them. Each test takes a model and a
// count.
//   pinion-service MODEL COUNT test=TEST [NAME=VALUE | --SWITCH=VALUE]...
// answers: COUNT reads of the last field, stops and cancellations; the cost of 30 reads a second.
// crowd:   COUNT simulations that run at once.
// kernels: a step through COUNT CPU kernels, side by side and in a chain.
// soak:    the process's memory over COUNT steps, and over 1,000 launches and releases.
#include <fmt/format.h>

#include <fstream>
#include <numeric>
#include <thread>

#include "apps/bench/arguments.hpp"
#include "apps/bench/timing.hpp"

namespace pinion::bench {
namespace {

using namespace std::chrono_literals;

/// Returns a figure from /proc/self/status, such as "VmRSS:".
double process_figure(const std::string& name) {
  std::ifstream status("/proc/self/status");
  double figure = 0;
  for (std::string word; status >> word;) {
    if (word == name) status >> figure;
  }
  return figure;
}

double milliseconds_of(const std::function<void()>& work) {
  const Stopwatch stopwatch;
  work();
  return 1e3 * stopwatch.seconds();
}

std::string first_state(const Circuit& circuit) {
  const std::vector<FieldInfo> fields = circuit.fields();
  return std::ranges::find(fields, FieldRole::state, &FieldInfo::role)->name;
}

void answers(const Arguments& arguments) {
  const Circuit circuit = arguments.circuit();
  const Simulation simulation = Runtime(arguments.config).launch(circuit);
  const std::string field = circuit.fields().back().name;
  simulation.submit({.steps = 100, .reads = {field}}).get();
  std::vector<double> reads;
  std::vector<double> stops;
  std::vector<double> cancellations;
  for (std::int64_t k = 0; k < arguments.count; ++k) {
    simulation.run();
    std::this_thread::sleep_for(20ms);
    reads.push_back(milliseconds_of([&] { simulation.read(field); }));
    std::this_thread::sleep_for(13ms);
    stops.push_back(milliseconds_of([&] { simulation.stop(); }));
    const Future<std::int64_t> steps = simulation.step_async(std::int64_t{1} << 50);
    std::this_thread::sleep_for(13ms);
    cancellations.push_back(milliseconds_of([&] {
      steps.cancel();
      steps.wait();
    }));
  }
  const auto rate = [&](bool is_probed) {
    const std::int64_t before = simulation.time();
    const auto start = std::chrono::steady_clock::now();
    const Stopwatch stopwatch;
    simulation.run();
    for (int probe = 1; probe <= 30; ++probe) {
      if (is_probed) simulation.read(field);
      std::this_thread::sleep_until(start + probe * 33333us);
    }
    return static_cast<double>(simulation.stop() - before) / stopwatch.seconds();
  };
  std::vector<double> costs;
  while (costs.size() < 3) costs.push_back(100 * (1 - rate(true) / rate(false)));
  fmt::print(
      "read {:.1f} ms (worst {:.1f}), stop {:.1f} ms (worst {:.1f}), cancellation {:.1f} ms "
      "(worst {:.1f}), 30 reads a second of '{}' cost {:.1f}%\n",
      quantile(reads, 0.5), quantile(reads, 1), quantile(stops, 0.5), quantile(stops, 1),
      quantile(cancellations, 0.5), quantile(cancellations, 1), field, quantile(costs, 0.5));
}

void crowd(const Arguments& arguments) {
  const Runtime runtime(arguments.config);
  const Circuit circuit = arguments.circuit();
  std::vector<Simulation> all;
  while (std::ssize(all) < arguments.count) all.emplace_back(runtime.launch(circuit)).step(1000);
  const auto times = [&] {
    std::vector<double> reached;
    for (const Simulation& one : all) reached.push_back(static_cast<double>(one.time()));
    return reached;
  };
  for (const Simulation& one : all) one.run_async();
  std::this_thread::sleep_for(1s);
  const std::vector<double> before = times();
  const Stopwatch stopwatch;
  std::this_thread::sleep_for(4s);
  std::vector<double> steps = times();
  const double seconds = stopwatch.seconds();
  std::ranges::transform(steps, before, steps.begin(), std::minus{});
  fmt::print("{:.0f} steps a second in all, slowest over fastest {:.2f}, {} threads, {:.0f} MiB\n",
             std::reduce(steps.begin(), steps.end()) / seconds,
             quantile(steps, 0) / quantile(steps, 1), process_figure("Threads:"),
             process_figure("VmRSS:") / 1024);
  for (const Simulation& one : all) one.stop_async();
}

Field incremented(const Field& x) {
  const auto add_one = [](const std::vector<ConstView>& in, const std::vector<View>& out) {
    std::ranges::transform(in[0].values<float>(), out[0].values<float>().begin(),
                           [](float value) { return value + 1; });
  };
  return CpuOperator("increment", {x.type()}, add_one, Encoding::f32)(x);
}

void kernels(const Arguments& arguments) {
  for (const bool is_chain : {false, true}) {
    Circuit circuit;
    const State u = circuit.state("u", circuit.zeros({32, 32}));
    Field total = u;
    for (std::int64_t k = 0; k < arguments.count; ++k)
      total = is_chain ? incremented(total) : total + incremented(u);
    u.set_next(sin(total));
    const Simulation simulation = Runtime(arguments.config).launch(circuit);
    constexpr std::int64_t steps = 20;
    fmt::print("{}: {:.0f} us a step{}", is_chain ? "chain" : "side by side",
               median_us(simulation, steps, [&] { simulation.step(steps); }),
               is_chain ? "\n" : ", ");
  }
}

void soak(const Arguments& arguments) {
  const auto show = [](std::string_view what, std::int64_t count) {
    fmt::print("{:>10} {}: {:.1f} MiB, {} threads\n", count, what, process_figure("VmRSS:") / 1024,
               process_figure("Threads:"));
    std::fflush(stdout);
  };
  const Runtime runtime(arguments.config);
  const Circuit circuit = arguments.circuit();
  {
    const Simulation simulation = runtime.launch(circuit);
    const Subscription subscription =
        simulation.subscribe(first_state(circuit), 1000, [](const Sample&) {});
    for (int part = 0; part < 5; ++part) show("steps", simulation.step(arguments.count / 5));
  }

  Circuit hosted;
  const Sensor source{[](const View&, std::int64_t) { return Reading::data; }};
  const State u = hosted.state("u", hosted.zeros({32, 32}));
  u.set_next(incremented(u) + hosted.sensor("in", hosted.zeros({32, 32}), source));
  hosted.connect("u", Actuator{[](const ConstView&, std::int64_t) {}});
  {
    const Simulation simulation = runtime.launch(hosted);
    for (int part = 0; part < 5; ++part)
      show("steps through the host", simulation.step(arguments.count / 500));
  }
  for (int launch = 1; launch <= 1000; ++launch) {
    const Simulation simulation = runtime.launch(hosted);
    simulation.step(3);
    simulation.run();
    if (launch % 200 == 0) show("launches", launch);
  }
}

}  // namespace
}  // namespace pinion::bench

int main(int argc, char** argv) {
  using namespace pinion::bench;
  return run(argc, argv, [](Arguments arguments) {
    const std::map<std::string, void (*)(const Arguments&)> tests{
        {"answers", answers}, {"crowd", crowd}, {"kernels", kernels}, {"soak", soak}};
    const auto test = tests.find(arguments.take("test", ""));
    if (test == tests.end()) throw pinion::InputError("give test=answers, crowd, kernels or soak");
    test->second(arguments);
  });
}
