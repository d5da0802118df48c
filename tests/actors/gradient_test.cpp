// Checks gradients through whole runs, against central differences and closed forms.
#include <numeric>
#include <pinion/pullback.hpp>
#include <random>

#include "tests/support/helpers.hpp"
#include "tests/support/random_circuit.hpp"

namespace pinion::testing {
namespace {

double dot(const Array& a, const Array& b) {
  REQUIRE(a.shape() == b.shape());
  double sum = 0;
  for (std::size_t k = 0; k < a.size(); ++k) sum += a[k] * b[k];
  return sum;
}

/// A random circuit with a loss <v, outputs>, and a point and a direction w among its inputs.
class DotProduct {
 public:
  DotProduct(unsigned seed, Reach reach, std::int64_t more_rows = 0)
      : random_(seed), circuit_(random_circuit(seed, reach, more_rows)) {
    Field loss = circuit_.find("clock");
    for (const auto& [name, role, type] : std::vector(circuit_.fields())) {
      if (role != FieldRole::probe) {
        inputs_.push_back(name);
        point_[name] = draw(type.array_shape(), role == FieldRole::param ? 0.6 : 0, 0.1);
        direction_[name] = draw(type.array_shape(), 0, 1);
      }
      const Field weights = circuit_.uniform(type.shape, random_() % 100) - 0.25;
      loss = loss + field_reduce_sum(reduce_sum(weights * circuit_.find(name)));
    }
    circuit_.probe("loss", loss);
  }

  /// Returns the loss and its gradients, by name.
  Snapshot gradients(const Config& config, std::int64_t steps, GradientReport* report = nullptr) {
    const Simulation simulation = Runtime(config).launch(circuit_);
    simulation.submit(start_at(0)).get();
    Gradient gradient = simulation.gradient(steps, "loss", inputs_);
    if (report != nullptr) *report = gradient.report;
    gradient.wrt["loss"] = gradient.loss;
    return gradient.wrt;
  }

  /// Compares <J^T v, w> with <v, J w>, which central differences give.
  void check(Config config, std::int64_t steps) {
    constexpr double distance = 1e-7;
    Config reference = interpreter_config();
    reference.precision = config.precision = Precision::f64;
    const Simulation simulation = Runtime(reference).launch(circuit_);
    const auto loss_at = [&](double offset) {
      Request request = start_at(offset);
      request.steps = steps;
      request.reads = {"loss"};
      return simulation.submit(request).get().reads[0][0];
    };
    const double ahead = loss_at(distance);
    const double behind = loss_at(-distance);
    const Snapshot found = gradients(config, steps);
    double slope = 0;
    for (const std::string& name : inputs_) slope += dot(found.at(name), direction_.at(name));
    CHECK(found.at("loss")[0] == doctest::Approx((ahead + behind) / 2).epsilon(1e-9));
    CHECK(slope == doctest::Approx((ahead - behind) / (2 * distance)).epsilon(2e-5));
  }

 private:
  Array draw(const Shape& shape, double middle, double radius) {
    Numbers values(element_count(shape));
    for (double& value : values)
      value = middle + radius * (static_cast<double>(random_()) * 0x1p-31 - 1);
    return {shape, values};
  }

  Request start_at(double offset) const {
    Request request{.reset = true};
    for (auto [name, values] : point_) {
      for (std::size_t k = 0; k < values.size(); ++k)
        values.set(k, values[k] + offset * direction_.at(name)[k]);
      (name == "gain" ? request.sets : request.writes)[name] = values;
    }
    return request;
  }

  std::mt19937 random_;
  Circuit circuit_;
  std::vector<std::string> inputs_;
  Snapshot point_;
  Snapshot direction_;
};

TEST_CASE("random circuits pass the dot-product test in the interpreter") {
  for (const unsigned seed : seeds(12)) {
    for (const Reach reach : {Reach::local, Reach::global}) {
      CAPTURE(seed);
      CAPTURE(reach);
      DotProduct(seed, reach).check(interpreter_config(), 4);
    }
  }
}

TEST_CASE("random circuits pass the dot-product test on a device") {
  for (const unsigned seed : seeds(2)) {
    CAPTURE(seed);
    DotProduct(seed, seed % 2 == 0 ? Reach::local : Reach::global).check(device_config(), 4);
  }
}

TEST_CASE("the gradient of a random circuit has the same bits for any budget and block") {
  for (const unsigned seed : seeds(1)) {
    CAPTURE(seed);
    DotProduct product(seed + 1, Reach::local);
    Config config = device_config();
    GradientReport ample;
    const Snapshot expected = product.gradients(config, 29, &ample);
    config.steps_per_launch = 1;
    // A linear circuit takes no snapshots.
    if (ample.snapshots > 0) config.gradient_memory = 3 * ample.snapshot_bytes / ample.snapshots;
    GradientReport tight;
    check_same_bits(product.gradients(config, 29, &tight), expected);
    CHECK(ample.recomputed_steps == 0);
    CHECK((tight.recomputed_steps > 0) == (ample.snapshots > 0));
  }
}

TEST_CASE("random circuits pass the dot-product test on slabs" *
          doctest::test_suite("device_groups")) {
  for (const unsigned seed : seeds(1)) {
    CAPTURE(seed);
    DotProduct(seed + 1, seed % 3 == 0 ? Reach::global : Reach::local, 24)
        .check(placed(device_config(), slabs_on_best_devices(2)), 3);
  }
}

constexpr const char* squaring_model = R"(
precision "f64"
param rate = 1.25
state u = 0.5 * rate
u <== u * u * rate
probe loss = 3 * u
)";

TEST_CASE("a gradient starts from the present state, and leaves the simulation as it is") {
  const Simulation simulation =
      Runtime(interpreter_config()).launch(model_from(squaring_model).circuit);
  // After three steps u is u0^8 rate^7, and u0 is rate / 2.
  const double loss = 3 * std::pow(0.625, 8) * std::pow(1.25, 7);
  const Gradient first = simulation.gradient(3, "loss", {"rate", "u"});
  CHECK(first.time == 3);
  CHECK(first.loss[0] == doctest::Approx(loss));
  CHECK(first.wrt.at("rate")[0] == doctest::Approx(15 * loss / 1.25));
  CHECK(first.wrt.at("u")[0] == doctest::Approx(8 * loss / 0.625));

  CHECK(simulation.step() == 1);
  const Snapshot before = snapshot_of(simulation);
  const Gradient later = simulation.gradient(2, "loss", {"rate", "u"});
  CHECK(later.time == 3);
  CHECK(later.loss[0] == doctest::Approx(loss));
  CHECK(later.wrt.at("rate")[0] == doctest::Approx(3 * loss / 1.25));
  CHECK(later.wrt.at("u")[0] == doctest::Approx(4 * loss / before.at("u")[0]));
  CHECK(simulation.time() == 1);
  check_same_bits(snapshot_of(simulation), before);
}

TEST_CASE("in an ensemble, a shared param gets the sum of the members' gradients") {
  const Circuit one = model_from(R"(
param rate = 1
param gain = 3
state loss = gain
loss <== rate * loss
)")
                          .circuit;
  const Runtime runtime(interpreter_config());
  Ensemble ensemble{.sweeps = {{"rate", {2, 4}}}};
  const auto gradient = [&] {
    return runtime.launch(make_ensemble(one, ensemble)).gradient(2, "loss", {"rate", "gain"});
  };
  const Gradient shared = gradient();
  CHECK(shared.loss.to_vector() == Numbers{12, 48});
  CHECK(shared.wrt.at("rate").to_vector() == Numbers{12, 24});
  CHECK(shared.wrt.at("gain").to_vector() == Numbers{4 + 16});
  ensemble.separate = {"gain"};
  CHECK(gradient().wrt.at("gain").to_vector() == Numbers{4, 16});
}

TEST_CASE("a gradient reports its progress, and can be stopped and taken again") {
  const Simulation simulation =
      Runtime(interpreter_config()).launch(model_from(squaring_model).circuit);
  const Gradient expected = simulation.gradient(5, "loss", {"rate"});
  for (const bool by_token : {true, false}) {
    std::stop_source stop;
    std::int64_t total = 0;
    const auto watch = [&](std::int64_t done, std::int64_t all) {
      total = all;
      if (done > 0) by_token ? void(stop.request_stop()) : void(simulation.stop());
    };
    CHECK_THROWS_AS(simulation.gradient(1'000'000, "loss", {"rate"},
                                        {.stop = stop.get_token(), .on_progress = watch}),
                    Stopped);
    CHECK(total >= 2'000'000);
    check_same_bits(simulation.gradient(5, "loss", {"rate"}).wrt, expected.wrt);
  }
}

TEST_CASE("a gradient reads a sensor's next frames, which the simulation then gets too") {
  for (const int kind : {0, 1, 2, 3}) {
    CAPTURE(kind);
    Circuit circuit = model_from(R"(
param gain = 1
sensor frame = 0.0
state loss = 0.0
loss <== loss + gain * frame * frame
)")
                          .circuit;
    // This sensor ignores the time, so it gives wrong frames unless it is taken back.
    std::int64_t position = 0;
    Sensor sensor{.read =
                      [&](const View& frame, std::int64_t /*time*/) {
                        if (position == 10) return Reading::ended;
                        frame.values<float>()[0] = static_cast<float>(++position);
                        return Reading::data;
                      },
                  .reset = [&] { position = 0; },
                  .pipelined = kind % 2 == 0};
    if (kind >= 2) sensor.seek = [&](std::int64_t frames) { position = frames; };
    circuit.connect("frame", sensor);
    std::atomic<int> calls = 0;
    circuit.connect("loss", Actuator{.write = [&](const ConstView&, std::int64_t) { ++calls; },
                                     .reset = [&] { ++calls; },
                                     .pipelined = true});
    const Simulation simulation = Runtime(interpreter_config()).launch(circuit);
    CHECK(simulation.gradient(2, "loss", {"gain"}).wrt.at("gain")[0] == 1 + 4);
    simulation.step(2);
    const int calls_before = calls;
    const Gradient gradient = simulation.gradient(3, "loss", {"frame"});
    CHECK(gradient.loss[0] == 1 + 4 + 9 + 16 + 25);
    CHECK(gradient.wrt.at("frame").to_vector() == Numbers{6, 8, 10, 0});
    check_mentions(error_of([&] { simulation.gradient(8, "loss", {"gain"}); }),
                   {"'frame' ends", "time 9"});
    CHECK(calls == calls_before);
    CHECK(simulation.step(3) == 5);
    CHECK(simulation.read("loss")[0] == gradient.loss[0]);
  }
}

TEST_CASE("the gradient of 100,000 steps of a wave of 1024 by 1024 plans under 2 GiB") {
  const Model model = model_from(R"(
param courant2 = 0.25
state u = uniform([1024, 1024], seed=1)
state before = u
state speed = 1 + 0.1 * uniform([1024, 1024], seed=2)
u <== 2 * u - before + courant2 * speed * laplacian(u)
before <== u
probe loss = field_reduce_sum(u * u)
)");
  const GradientReport plan =
      Pullback(Runtime(device_config()), model.circuit, {.outputs = {"loss"}, .wrt = {"speed"}})
          .plan(100'000);
  CHECK(plan.snapshot_bytes >= plan.snapshots * (4 << 20));
  CHECK(plan.device_bytes > plan.snapshot_bytes);
  CHECK(plan.device_bytes < std::int64_t{2} << 30);
  CHECK(plan.recomputed_steps > 0);
  CHECK(plan.recomputed_steps < 200'000);
}

}  // namespace
}  // namespace pinion::testing
