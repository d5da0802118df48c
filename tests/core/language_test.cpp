#include <numbers>

#include "tests/support/helpers.hpp"

namespace pinion::testing {
namespace {

/// The JSON of the const `x`.
std::string const_x(const std::string& text, const Overrides& overrides = {}) {
  return model_from(text, overrides).consts.at("x");
}

Numbers after(const std::string& text, std::int64_t steps, const std::string& field) {
  return run(model_from(text).circuit, interpreter_config(), steps).at(field).to_vector();
}

}  // namespace

TEST_CASE("build-time expressions mean what they do in Python") {
  const std::vector<std::pair<std::string, std::string>> rows{
      {"2 + 3 * 4 ** 2 / 8", "8"},
      {"-2 ** 2, 2 ** -1, 2 ** 3 ** 2", "[-4, 0.5, 512]"},
      {"7 // 2, -7 // 2, 7 % -3, -7 % 3, 1 // 0.1", "[3, -4, -2, 2, 9]"},
      {"1 < 2 < 3, 1 < 3 < 2, not 0, 0 or 5, 1 and 0", "[1, 0, 1, 5, 0]"},
      {"1 if 2 in [1, 2] else 1 / 0", "1"},
      {"None is None, 1 is not None", "[1, 1]"},
      {"[1, 2] + [0] * 2", "[1, 2, 0, 0]"},
      {"range(10)[8:2:-2], range(3)[-1]", "[[8, 6, 4], 2]"},
      {"[[i * j for j in range(2)] for i in range(4) if i % 2]", "[[0, 1], [0, 3]]"},
      {"[a + b for a, b in zip([1, 2], (10, 20))]", "[11, 22]"},
      {"sum(i for i in range(5)), len('abc'), max([1, 7, 3]), min(4, 2, 3)", "[10, 3, 7, 2]"},
      {"sqrt(16), round(2.5), floor(-0.5), abs(-3), cos(pi), clip(5, 0, 2)",
       "[4, 2, -1, 3, -1, 2]"},
      {"1j * 1j == -1, 'a' + \"b\", 1_000, .5e1, True + True", "[1, \"ab\", 1000, 5, 2]"},
      {"shape(zeros([3, 4])[1:, ::3])", "[2, 2]"},
      {"(lambda a, b=2: a * b)(b=5, a=3)", "15"},
  };
  for (const auto& row : rows)
    CHECK_MESSAGE(const_x("const x = " + row.first) == row.second, row.first);
}

TEST_CASE("functions, loops and branches unroll at build time") {
  CHECK(const_x(R"(
def factorial(n):
    """A docstring."""
    if n < 0:
        return nan
    elif n == 0:
        return 1
    else:
        return n * factorial(n - 1)

def adder(state):
    def add_to(y): return state + y
    return add_to

total = 0
for i, k in enumerate(range(3, 100)):
    if k == 4: continue
    if i > 2:
        break
    total += factorial(k)
a, b = 1, 2
a, b = b, a
const x = [adder(total)(1),   # a comment
           a - b]
)") == "[127, 1]");
}

TEST_CASE("a model reads the same with a byte-order mark, CRLF and tabs") {
  CHECK(const_x("\xEF\xBB\xBF"
                "def f(α):\r\n\treturn α + 1\r\n\r\nconst x = f(1)") == "2");
}

TEST_CASE("an override replaces a const, and those derived from it follow") {
  const std::string text = "const n = 2\nconst edge = 'zero'\nconst x = [n * n, edge]";
  CHECK(const_x(text, {{"n", "3"}, {"edge", "cyclic"}}) == "[9, \"cyclic\"]");
  check_mentions(error_of([&] {
                   model_from(text, {{"egde", "3"}});
                 }),
                 {"'egde'", "did you mean 'edge'"});
  check_mentions(error_of([&] { model_from(text, {{"n", "[1]"}}); }), {"the number 2", "a list"});
  check_mentions(error_of([&] { model_from("param p = [1, 2]", {{"p", "3"}}); }), {"[2]", "[]"});
}

TEST_CASE("imports bring functions and consts, and only imported consts can be set") {
  const std::map<std::string, std::string> modules{
      {"solvers.pin", "const n = 7\nconst k = 2\ndef scaled(v):\n    return k * v + n\n"},
      {"a.pin", "from b import g"},
      {"b.pin", "from a import f"},
      {"whole.pin", "state u = 0"}};
  const std::string text = "from solvers import scaled as f, k\nconst n = 1\nconst x = f(n)";
  CHECK(model_from(text, {{"n", "10"}, {"k", "3"}}, modules).consts.at("x") == "37");
  check_mentions(error_of([&] { model_from("from solvers import scale", {}, modules); }),
                 {"model.pin:1:21", "'scaled'"});
  check_mentions(error_of([&] { model_from("from a import f", {}, modules); }), {"a -> b -> a"});
  check_mentions(error_of([&] { model_from("from whole import u", {}, modules); }),
                 {"whole.pin:1:1", "functions and consts"});
}

TEST_CASE("all states change at once, and other fields follow them") {
  CHECK(after("state c = 0\nc <== c + 1\nprobe d = c + 1", 5, "d") == Numbers{6});
  CHECK(after("state a = 3\nstate b = a * 2\nb <== b + a", 2, "b") == Numbers{12});
  CHECK(after("state t = time() + 1\nt <== time(period=4)", 7, "t") == Numbers{2});
  CHECK(after("param g = [1, 2]\nstate v = zeros([2], tensor=[2])\nv <== v + g * [10, 1]", 2,
              "v") == Numbers{20, 4, 20, 4});
  CHECK(after("sensor s = [1, 2]\nstate u = zeros([2])\nu <== u + s", 3, "u") == Numbers{3, 6});
}

TEST_CASE("a list may hold fields: as a filter, or as the components of a vector") {
  CHECK(after("param k = 3\nprobe y = convolve([[0, 1, 0]], [[k, -2 * k, 5]])", 0, "y") ==
        Numbers{3, -6, 5});
  CHECK(after("state v = vector_field([1, 2])\nv <== [vector_element(v, 1), 7]", 1, "v") ==
        Numbers{2, 7});
}

TEST_CASE("the model's precision holds unless the switch is given") {
  const Model model = model_from("precision \"f64\"\nstate u = pi");
  Config config = interpreter_config();
  CHECK(run(model.circuit, config, 0).at("u").scalar() == std::numbers::pi);
  config.precision = Precision::f32;
  CHECK(run(model.circuit, config, 0).at("u").scalar() == std::numbers::pi_v<float>);
}

TEST_CASE("an error gives its place, shows the line, and says what would work") {
  CHECK(error_of([] { model_from("state u = zeros([4])\nu <== laplacain(u)"); }) ==
        "model.pin:2:7: unknown name 'laplacain'; did you mean 'laplacian'?\n    u <== "
        "laplacain(u)\n          ^");
  const std::string u = "state u = zeros([4, 4])\n";
  const std::vector<std::pair<std::string, std::vector<std::string>>> rows{
      {"x = (1 +\n2", {":1:5:", "never closed"}},
      {"x = 1 +", {":1:8:", "expected a value"}},
      {"é = 1 − 2", {":1:7:", "typographic"}},
      {"x = 2 ^ 3", {":1:7:", "**"}},
      {"x = 1\n  y = 2", {":2:3:", "indented"}},
      {"for i in 3: pass", {":1:10:", "range(4)"}},
      {"const n = 1\nn = 2", {":2:1:", "const of line 1"}},
      {u + "u = u + 1", {":2:1:", "u <== ..."}},
      {u + "u <= u + 1", {":2:1:", "<=="}},
      {u + "u <== u\nu <== u", {":3:3:", "already has a next value"}},
      {u + "x = u\nx = x + 1\nx <== u", {":4:1:", "only a whole state"}},
      {u + "u <== zeros([3, 4])", {":2:3:", "[4, 4]", "[3, 4]"}},
      {u + "x = u + zeros([3])", {":2:7:", "[4, 4]", "[3]", "must be equal"}},
      {u + "x = shift(u, [1])", {":2:5:", "2 offsets"}},
      {u + "x = laplacian(u, border='cylic')", {":2:5:", "did you mean 'cyclic'"}},
      {u + "x = laplacian(u, boarder='zero')", {":2:5:", "did you mean 'border'"}},
      {u + "x = laplacian(u, border='valid')", {":2:5:", "only for filters"}},
      {u + "x = convolve(u, [1, 2, 1])", {":2:5:", "2 axes", "[3]"}},
      {u + "x = u[4]", {":2:6:", "0 to 3"}},
      {u + "if u > 0: pass", {":2:6:", "np.where"}},
      {u + "const c = u", {":2:1:", "build time"}},
      {u + "assert field_reduce_sum(u) > 0", {":2:1:", "no state"}},
      {"sensor s = 0\nstate u = s + 1", {":2:1:", "sensor 's'"}},
      {"param p = 2\nassert p < 1, 'too fast'", {":2:1:", "too fast"}},
      {"x = zeros([2.5])", {"whole number", "2.5"}},
      {"x = zeros(4, 4)", {"'tensor'", "a list"}},
      {"x = zeros([0, 2])", {"1 or more"}},
      {"x = zeros([2] * 7)", {"at most 6 axes"}},
      {"x = field([[1, 2], [3]])", {"equally long"}},
      {"def f(a):\n    return a + 'b'\nx = f(1)", {":2:14:", "in f, called at model.pin:3:5"}},
      {"def f(a): return f(a)\nx = f(1)", {"call itself"}},
      {"x = " + std::string(5000, '(') + "1" + std::string(5000, ')'), {"nests more than"}},
      {"x = range(1e12)", {"at most"}},
  };
  for (const auto& row : rows) check_mentions(error_of([&] { model_from(row.first); }), row.second);
}

}  // namespace pinion::testing
