// Which everyday lines keep a model's steps in one launch, and what is said of those that do not.
#include "core/circuit/circuit_data.hpp"
#include "tests/support/helpers.hpp"

namespace pinion::testing {
namespace {

using optimizer::Phase;

const std::string plate = "const n = 4096\nsize = [n, n]\nstate u = uniform(size, seed=1)\n";
const std::string heated_plate = plate + "u <== u + 0.2 * laplacian(u)\n";

const Phase& main_phase(const Plan& plan) {
  return plan.circuit.phases[plan.circuit.step_phases[0]];
}

int passes_over_a_grid(const Plan& plan, const Phase& phase, std::int64_t min_cells = 4000 * 4000) {
  return static_cast<int>(std::ranges::count_if(phase.tasks, [&](const optimizer::Task& task) {
    return task.kind != optimizer::Task::launch ||
           element_count(plan.circuit.kernels[task.subject].domain) >= min_cells;
  }));
}

void check_is_blocked(const Circuit& circuit) {
  for (const optimizer::Target& target : {gpu_target(), cpu_target()}) {
    const Plan plan = plan_for(circuit, target);
    CHECK(main_phase(plan).steps >= 3);
    CHECK(passes_over_a_grid(plan, main_phase(plan)) == 1);
    CHECK(plan.circuit.advice.empty());
  }
}

Plan plan_recording(const std::string& text, const optimizer::Target& target) {
  const Circuit circuit = model_from(text).circuit;
  detail::Access::data(circuit)->recorded = {{"kept", 1}};
  return plan_for(circuit, target);
}

}  // namespace

TEST_CASE("slices, staggered grids and point sources are blocked in time as shifts are") {
  for (const char* step :
       {"g = pad(u, 1)\nu <== u + 0.2 * (g[2:, 1:-1] + g[:-2, 1:-1] + g[1:-1, 2:] + g[1:-1, :-2] - "
        "4 * u)",
        "u <== pad(0.25 * (u[2:, 1:-1] + u[:-2, 1:-1] + u[1:-1, 2:] + u[1:-1, :-2]), 1, 'clamp')",
        "state v = zeros([n - 1, n])\nw = v + u[1:] - u[:-1]\nv <== w\nu <== u + pad(w[1:] - "
        "w[:-1], [[1, 1], [0, 0]])",
        "u <== u + laplacian(u) / 5 + scatter(field([1, -1]) * sin(time()), field([[9.5, 7], [3, "
        "80.25]], 1), size)"}) {
    CAPTURE(step);
    check_is_blocked(model_from(plate + step).circuit);
  }
}

TEST_CASE("edges that are assigned after an update are blocked in time") {
  Circuit circuit;
  const State u = circuit.state("u", circuit.uniform({4096, 4096}, 1));
  const np::Indices inner{Range{1, -1}, Range{1, -1}};
  Field next = np::assign(u, inner, np::get(u + 0.2 * laplacian(u), inner));
  next = np::assign(next, {std::int64_t{0}}, subscript(next, {std::int64_t{1}}));
  u.set_next(np::assign(next, {Range{}, std::int64_t{-1}}, 1.0));
  check_is_blocked(circuit);
}

TEST_CASE("columns and cells that are computed from their neighbours are blocked in time") {
  for (const char* assignment :
       {"w[:, 0] = w[:, 1]", "w[:, -1] = 2 * w[:, -2] - u[:, -3]", "w[9, 70] += sin(time())",
        "w[0, 0] = 0.5 * (w[0, 1] + w[1, 0])", "e = 2 * w[:, 1]\nw[1:-1, 0] = e[2:] - e[:-2]"}) {
    CAPTURE(assignment);
    check_is_blocked(
        model_from(plate + std::string("w = u + 0.2 * laplacian(u)\n") + assignment + "\nu <== w")
            .circuit);
  }
}

TEST_CASE("only a sensor that reads ahead lets a launch take several steps") {
  Circuit circuit =
      model_from(plate + "sensor power = 0\nu <== u + laplacian(u) / 5 + power").circuit;
  Circuit prompt = detail::copy_of(circuit);
  const auto read = [](const View&, std::int64_t) { return Reading::data; };
  circuit.connect("power", Sensor{.read = read, .reads_ahead = true});
  check_is_blocked(circuit);

  prompt.connect("power", Sensor{.read = read});
  const Plan plan = plan_for(prompt, gpu_target());
  CHECK(main_phase(plan).steps_per_launch() == 1);
  REQUIRE(plan.circuit.advice.size() == 1);
  check_mentions(plan.circuit.advice[0].cause + plan.circuit.advice[0].remedy,
                 {"'power'", "reads_ahead"});
}

TEST_CASE("lines, points and sums are recorded within a time block") {
  for (const char* probe : {"u[n // 4, ::8]", "u[7, 9] - u[:, 3]", "field_reduce_mean(u * u)",
                            "field_reduce_max(abs(laplacian(u)))",
                            "sample(u, field([[n / 3, k + 0.5] for k in range(9)], 1))"}) {
    CAPTURE(probe);
    for (const optimizer::Target& target : {gpu_target(), cpu_target()}) {
      const Plan plan = plan_recording(heated_plate + "probe kept = " + probe, target);
      REQUIRE(plan.circuit.recordings.size() == 1);
      const Phase& phase = plan.circuit.phases[plan.circuit.recordings[0].step_phases[0]];
      CHECK(phase.steps >= 3);
      CHECK(std::ssize(phase.results) == phase.steps);
      CHECK(passes_over_a_grid(plan, phase) == 1);
    }
  }
}

TEST_CASE("a state that only observes the grid is blocked in time, but not one that feeds back") {
  const std::string total = "state total = 0.0\n";
  for (const char* term :
       {"field_reduce_sum(u * u)", "field_reduce_sum(u[n // 4] ** 2)", "u[7, 9]"}) {
    CAPTURE(term);
    const std::string step = total + "total <== total + " + term + "\n";
    check_is_blocked(model_from(heated_plate + step).circuit);
    const Model fed_back = model_from(plate + step + "u <== u + 0.2 * laplacian(u) - total");
    CHECK(main_phase(plan_for(fed_back.circuit, gpu_target())).steps == 1);
  }
}

TEST_CASE("each line that costs speed gets its cause and a remedy") {
  const Plan stepping = plan_for(
      model_from(plate + "a = flip(u)\nb = shift(u, [20, 0]) * a\nu <== b - field_reduce_mean(b)")
          .circuit,
      gpu_target());
  std::string all;
  for (const auto& [place, cause, remedy] : stepping.circuit.advice) {
    CHECK(!remedy.empty());
    all += place + ": " + cause + '\n';
  }
  check_mentions(all, {"model.pin:4: a flip", "model.pin:5: a shift by more than 8",
                       "model.pin:6: a reduction"});

  const Plan recording = plan_recording(
      heated_plate + "probe kept = field_reduce_sum(sq(u - field_reduce_mean(u)))", gpu_target());
  CHECK(recording.circuit.recordings.empty());
  REQUIRE(!recording.circuit.advice.empty());
  check_mentions(recording.circuit.advice[0].place + recording.circuit.advice[0].cause,
                 {"model.pin:5", "'kept'", "a second pass"});
}

TEST_CASE("advice tells the kinds of reads apart") {
  const std::string at = "field([[3.5, 4.5]], 1)";
  for (const auto& [line, cause] : std::vector<std::pair<std::string, std::string>>{
           {"u <== u + pad(u[:, -2:-1], [[0, 0], [n - 1, 0]])", "spread over the grid"},
           {"u <== u + u[5, 5]", "a line or a cell"},
           {"u <== supersample(u[::2, ::2] + u[1::2, 1::2] * u[::2, 1::2])", "a coarse grid"},
           {"u <== u - scatter(sample(u, " + at + "), " + at + ", [n, n])", "computed positions"},
           {"u <== u + sum([scatter(time(), vector_field([k, k]), [n, n]) for k in range(5)])",
            "each of 5 scatters"}}) {
    CAPTURE(line);
    const Plan plan = plan_for(model_from(plate + line).circuit, gpu_target());
    REQUIRE(plan.circuit.advice.size() == 1);
    check_mentions(plan.circuit.advice[0].cause, {cause});
  }
}

TEST_CASE("the solvers of a small grid take many steps in one resident kernel") {
  for (const char* name : {"poisson_cg", "multigrid", "projection"}) {
    CAPTURE(name);
    const Circuit circuit = benchmark_model(name, 256);
    const Plan plan = plan_for(circuit, gpu_target());
    CHECK(main_phase(plan).launches() == 1);
    check_mentions(plan.circuit.time_blocking, {"a resident kernel takes them one by one"});
    CHECK(main_phase(plan).steps_per_launch() >= 16);
    CHECK(main_phase(plan_for(circuit, gpu_target(), {.steps_per_launch = 1})).steps_per_launch() ==
          1);
    CHECK(main_phase(plan_for(circuit, gpu_target(), {.resident_kernels = false})).launches() > 1);
  }
}

TEST_CASE("a V-cycle makes two passes over its finest grid, and its coarse grids share a launch") {
  const Plan plan = plan_for(benchmark_model("multigrid", 4096), gpu_target());
  CHECK(passes_over_a_grid(plan, main_phase(plan)) == 2);
  CHECK(main_phase(plan).launches() <= 7);
}

TEST_CASE("a step that would spill registers is cut into its stages") {
  const Plan plan = plan_for(benchmark_model("euler", 2048), gpu_target());
  // One pass finds the time step, and each Runge-Kutta stage takes another.
  CHECK(passes_over_a_grid(plan, main_phase(plan), std::int64_t{2048} * 2048) == 4);
}

}  // namespace pinion::testing
