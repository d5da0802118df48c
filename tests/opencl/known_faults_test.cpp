// Faults that other array compilers have shipped. Each case runs with the optimizer on and off, and
// with its operands as constants and as states.
#include <fmt/ranges.h>

#include <clocale>
#include <cmath>
#include <limits>
#include <locale>

#include "opencl/generator/generator.hpp"
#include "tests/support/helpers.hpp"

namespace pinion::testing {
namespace {

constexpr double inf = std::numeric_limits<double>::infinity();
constexpr double nan = std::numeric_limits<double>::quiet_NaN();

struct Case {
  std::string x;
  std::string expression;
  Numbers expected;
};

std::vector<Case> cases() {
  return {
      {"nan",
       "vector_field([max(x, 1), max(1, x), min(x, 1), min(1, x), fmax(x, 1)])",
       {nan, nan, nan, nan, 1}},
      {"[nan, -1, 2]", "clip(x, 0, 1)", {nan, 0, 1}},
      {"[1, 9, nan, 5]", "vector_field([field_reduce_max(x), field_reduce_min(x)])", {nan, nan}},
      {"[5]", "x / 1e-37", {5 / 1e-37F}},
      {"[1]", "x * 43758.5453", {43758.546875}},
      {"[1, -1]", "where(x > 0, x, -inf)", {1, -inf}},
      {"[1, -1]", "where(x > 0, x, nan)", {1, nan}},
      {"[inf, nan, 2]", "x * 0", {nan, nan, 0}},
      {"[inf, nan, 2]", "x - x", {nan, nan, 0}},
      {"[-0.0, 0.0]", "x + 0", {0.0, 0.0}},
      {"[0.1, 0.7]", "x * 3.3 - 3.3 * x", {0, 0}},
      {"[1e-40]", "x * 2", {1e-40F * 2}},
      {"-2", "pow(x, 3)", {-8}},
      {"-1", "pow(x, 0.2)", {nan}},
      {"0", "vector_field([pow(x, 0), pow(x, x)])", {1, 1}},
      {"[-3, -1, -2]", "field_reduce_max(x)", {-1}},
      {"[-inf, -inf]", "field_reduce_max(x)", {-inf}},
      {"[7]", "convolve(x, [0, 1, 0], border='full')", {0, 7, 0}},
      {"[7]", "pad(x, 1)", {0, 7, 0}},
      {"[0, 0, 0]", "shift(exp(x), [1])", {0, 1, 1}},
      {"[1, 2, 3]", "shift(shift(x, [1]), [-1])", {1, 2, 0}},
      {"[1, 2, 3, 4]", "convolve(x, [1, 10], border='zero')", {12, 23, 34, 40}},
      {"[[1, 2, 3, 4]]", "convolve(x, [[1, 10]], border='zero')", {12, 23, 34, 40}},
      {"4097", "reduce_sum(full([], x, tensor=[8192]))", {8192.0 * 4097}},
  };
}

/// Runs `check` with the optimizer on and off, and on the interpreter.
void in_every_mode(const std::function<void(const Config&)>& check) {
  Config unoptimized = device_config();
  unoptimized.optimize = false;
  for (const Config& config : {device_config(), unoptimized, interpreter_config()}) {
    INFO("optimize ", config.optimize, ", mode ", config.get("execution-mode"));
    check(config);
  }
}

}  // namespace

TEST_CASE("NaN, infinity, literals and borders survive compilation") {
  const std::vector<Case> all = cases();
  for (const bool is_constant : {true, false}) {
    std::string text;
    for (std::size_t k = 0; k < all.size(); ++k) {
      const std::string operand =
          is_constant ? "x{0} = field({1})\n" : "state x{0} = {1}\nx{0} <== -x{0}\n";
      text += fmt::format(
          fmt::runtime(operand +
                       "f = lambda x: {2}\nstate y{0} = 0 * f(x{0}) + 42\ny{0} <== f(x{0})\n"),
          k, all[k].x, all[k].expression);
    }
    const Model model = model_from(text);
    in_every_mode([&](const Config& config) {
      const Simulation simulation = Runtime(config).launch(model.circuit);
      simulation.step();
      for (std::size_t k = 0; k < all.size(); ++k) {
        const Numbers found = simulation.read(fmt::format("y{}", k)).to_vector();
        CHECK_MESSAGE(
            same_bits(found, all[k].expected),
            fmt::format("{} of {} gave {}", all[k].expression, all[k].x, fmt::join(found, ", ")));
      }
    });
  }
}

TEST_CASE("a long sum does not stick at 2^24") {
  for (const Shape& shape : {Shape{5000, 4000}, Shape{20'000'000, 2}, Shape{40'000'000}}) {
    Circuit circuit;
    circuit.probe("mean", field_reduce_mean(circuit.state("ones", circuit.full(shape, 1))));
    CHECK(Runtime(device_config()).launch(circuit).read("mean").scalar() ==
          doctest::Approx(1).epsilon(1e-6));
  }
}

TEST_CASE("300 inputs pass no limit on a kernel's arguments") {
  Circuit circuit;
  Field total = circuit.zeros({3});
  for (int k = 1; k <= 300; ++k) {
    const State term = circuit.state(fmt::format("s{}", k), circuit.full({3}, k));
    term.set_next(-term);
    total = total + term;
  }
  circuit.probe("total", total);
  in_every_mode([&](const Config& config) {
    const Simulation simulation = Runtime(config).launch(circuit);
    simulation.step();
    CHECK(simulation.read("total").to_vector() == Numbers(3, -45150));
  });
}

TEST_CASE("a chain of 100,000 operations overflows no stack" * doctest::test_suite("long")) {
  for (const bool is_constant : {true, false}) {
    Circuit circuit;
    Field chain = is_constant ? circuit.zeros({1}) : Field(circuit.state("x", circuit.zeros({1})));
    for (int k = 0; k < 100'000; ++k) chain = chain + 1;
    circuit.probe("end", chain);
    in_every_mode([&](const Config& config) {
      CHECK(Runtime(config).launch(circuit).read("end").scalar() == 100'000);
    });
  }
}

TEST_CASE("states that feed each other change together") {
  const Model model = model_from(
      "state a = 1\nstate b = 2\na <== b\nb <== a\nstate f = 0\nstate g = 1\nf <== g\ng <== f + g");
  in_every_mode([&](const Config& config) {
    const Simulation simulation = Runtime(config).launch(model.circuit);
    const auto pair = [&](const char* x, const char* y) {
      return Numbers{simulation.read(x).scalar(), simulation.read(y).scalar()};
    };
    simulation.step();
    CHECK(pair("a", "b") == Numbers{2, 1});
    simulation.step(9);
    CHECK(pair("a", "b") == Numbers{1, 2});
    CHECK(pair("f", "g") == Numbers{55, 89});
  });
}

TEST_CASE("generated source has the model's names, and ignores the host's locale") {
  struct German : std::numpunct<char> {
    char do_decimal_point() const override { return ','; }
    char do_thousands_sep() const override { return '.'; }
    std::string do_grouping() const override { return "\3"; }
  };
  const auto source = [] {
    const Model model =
        model_from("state heat = full([1000], 2)\ncooled = heat * 0.5\nheat <== cooled / 3");
    return opencl::generate({step_kernels(plan_for(model.circuit, gpu_target())).data()},
                            gpu_target());
  };
  const std::string plain = source();
  const std::locale before = std::locale::global(std::locale(std::locale::classic(), new German));
  const std::string german = source();
  std::locale::global(before);
  CHECK(german == plain);
  check_mentions(plain, {"in_heat_0", "cooled_0 = heat_0 * 0.5f", "out_heat_next_0", "1000"});
}

TEST_CASE("the inverse of a real transform keeps an odd length, and leaves its input alone") {
  const Model model = model_from(
      "state x = [[1, 2, 3, 4, 5], [0, 0, 0, 0, 0]]\nstate s = rfft(x)\nx <== irfft(s, [2, 5])");
  for (const Schedule schedule : {Schedule::cpu, Schedule::gpu}) {
    const Array row = Array::from_complex(
        {2, 3}, {15, {-2.5, 3.44095}, {-2.5, 0.812299}, 15, {-2.5, 3.44095}, {-2.5, 0.812299}});
    check_close(run(model.circuit, device_config(schedule), 2),
                {{"s", row}, {"x", Array({2, 5}, {1, 2, 3, 4, 5, 0, 0, 0, 0, 0})}}, 1e-5);
  }
}

// The locale belongs to the whole process.
TEST_CASE("VkFFT neither obeys a locale with a decimal comma, nor changes it" *
          doctest::test_suite("alone")) {
  const Scratch locales;
  REQUIRE(
      std::system(fmt::format("localedef -i de_DE -f ISO-8859-1 {}/de_DE", locales.path().string())
                      .c_str()) == 0);
  ::setenv("LOCPATH", locales.path().c_str(), 1);
  REQUIRE(std::setlocale(LC_NUMERIC, "de_DE") != nullptr);
  const Model model = model_from("state x = fft(coordinates([15], 0) * 0.5)");
  const Snapshot found = run(model.circuit, device_config(Schedule::gpu), 0);
  CHECK(std::localeconv()->decimal_point == std::string(","));
  std::setlocale(LC_NUMERIC, "C");
  check_close(found, run(model.circuit, interpreter_config(), 0), 1e-5);
}

TEST_CASE("no function's result depends on the lanes beside it") {
  const std::vector<std::string> functions{
      "sin(x)",  "cos(x)",  "tan(x)",  "exp(x)",  "log(x)",   "tanh(x)",       "erf(x)",  "asin(x)",
      "acos(x)", "atan(x)", "sinh(x)", "cosh(x)", "x ** 1.7", "atan2(x, 0.3)", "x % 0.07"};
  for (const char* precision : {"f32", "f64"}) {
    // Column 1 of every row is the same. The rest of each row is one of the awkward values.
    const Model model = model_from(fmt::format(
        "precision '{}'\n"
        "state x = [[0.001 + 0.37 * (j // 8) if j % 8 == 1 else other for j in range(24)]"
        " for other in [0.5, 8.4e6, 1e30, inf, -inf, nan, 1e-42]]\n"
        "state y = vector_field([{}])[:, 1::8]",
        precision, fmt::join(functions, ", ")));
    const Numbers y = run(model.circuit, device_config(), 0).at("y").to_vector();
    const std::size_t row = 3 * functions.size();
    for (std::size_t k = row; k < y.size(); ++k)
      CHECK_MESSAGE(same_bits({y[k]}, {y[k % row]}), precision, " ",
                    functions[k % functions.size()]);
    CHECK(y[0] == doctest::Approx(std::sin(0.001)).epsilon(1e-6));
  }
}

TEST_CASE("a long chain of choices builds") {
  const Model model = model_from(
      "param p = 1\nstate u = uniform([8, 32], seed=1)\nv = u\n"
      "for k in range(24):\n  v = where(p > k, where(u > k / 24, v + 1, v), v)\n"
      "  v = where(p > -k, where(p > k - 9, 0.5 * v, v), v)\n"
      "u <== v\n");
  check_same_bits(run(model.circuit, device_config(), 1),
                  run(model.circuit, interpreter_config(), 1));
}

}  // namespace pinion::testing
