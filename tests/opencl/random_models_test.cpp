// Seeded random models, in which every operator meets stencils and other operators in a feedback
// loop.
#include <fmt/format.h>

#include <random>

#include "tests/support/helpers.hpp"

namespace pinion::testing {
namespace {

// NOLINTBEGIN(bugprone-suspicious-missing-comma): long recipes continue on the next line.
/// Each makes a scalar field on `s = [h, w]` from two such, `a` and `b`, with values in [-1, 1].
const std::vector<std::string> recipes{
    "add(subtract(a, b), divide(multiply(a, b), 3)) + negate(copy(a)) * reciprocal(2 + b)",
    "floor_divide(a, 9) + floor_modulo(a + 2, 4) + modulo(b, 3) + pow(2 + a, b) + atan2(a, 2 + b)",
    "max(a, b) + min(a, 0) + fmax(b, 0) + fmin(a, b) + clip(a, -0.5, 0.5) + abs(b) + sq(a)",
    "signum(a + 3) * floor(b / 4 + 1.5) + ceil(a / 4 + 0.5) * round(b / 4) + sqrt(2 + a) + log(2 + "
    "b)",
    "sin(a) + cos(b) + tan(a) + asin(b / 2) + acos(a / 2) + atan(b) + sinh(a) - cosh(b) - exp(a)",
    "where(less(a, 2), erf(a), 0) * greater(b, -2) + less_equal(a, 2) * greater_equal(b, b) * "
    "sigmoid(b)",
    "equal(a, a) * not_equal(b, 5) * time(7) * (noise(s, 1) + uniform_noise(s, 2) + normal(s, 3)) "
    "/ 9",
    "magnitude(conjugate(complex(a, b)) / polar_complex(2, a)) + phase(complex(2 + a, b))",
    "luminance(color_field(0.2, 0.4, full(s, 1))) * red(vector_field([a, b, a])) + green(full(s, "
    "[1, 2, 3]))",
    "blue(to_vector_field(vector_field([a, zeros(s), b * coordinates(s, 1) / w])))",
    "flip(shift_cyclic(a, [3, -5])) + transpose(shift(transpose(b), [1, 0], 'reflect'))",
    "outer_product(slice(transpose(a), 0), slice_point(b, time())) + slice(stack([a, b]), 1)",
    "trim(expand(a, 'cyclic', [h + 3, w + 4]), s) + subspace(pad(b, 2, 'clamp'), [[1, h + 1], [0, "
    "w]])",
    "reshape(laplacian(reshape(a * b, [w, h])), s) + reduce_sum(reshape(stack([a, b]), s, [2]))",
    "dot(matrix_row(matrix_field([[a, b], [1, a]]), 0), vector_elements(vector_field([a, b]), [1, "
    "0]))",
    "select([a, b], time(2)) + cross_dot(replicate(a, s), b) / (h * w)",
    "reverse_cross_dot(replicate(a, [3]), field([1, 2, 3])) + "
    "field_reduce_sum(reduce_max(subfields(b, 2)))",
    "vector_element(solve([[3 + a, b], [a, -3]], transform([[a, 1], [2, b]], [b, a])), 1)",
    "determinant(invert_matrices(transpose_matrices([[a, 3], [3, b]]))) + condition_number([[9, "
    "a], [a, 5]])",
    "reduce_min(block_reduce_max(transpose_vectors(a * full(s, 1, [40]) + b), 4))",
    "reduce_sum(block_reduce_min(block_reduce_sum(vector_field([a, b, 1, a * b]), 2), 1))",
    "a * field_reduce_median(b) + field_reduce_mean(a) + field_reduce_min(b) * field_reduce_max(a)",
    "normalize_l1(2 + stop_gradient(a)) + normalize_l2(2 + with_gradient(b, a, lambda g: 2 * g))",
    "winner_take_all(a + 9 * uniform(s, 5)) + reduce_sum(max_position(b + 9 * uniform(s, 6))) / w",
    "downsample(laplacian(upsample(a, 3, 1)), 3, 1) + downsample(shift(supersample(b), [1, 1]))",
    "warp(a, [b, 2 * a], 'reflect') + subfield(b, [0.5, -1.25], s, 'cyclic')",
    "sample(a, [h * b, w * a], 0.5) + scatter(b, [h * sq(a), w * sq(b)], s) / 8",
    "interp(a, [-1, 0, 0.25, 1], [0, 1, -1, 0]) + laplacian(a, [[dirichlet(b[0]), neumann(b[-1])], "
    "robin(1, 2 + b[:, 0], 1)])",
    "backward_divergence(forward_gradient(a) + central_gradient(b, 'cyclic') * "
    "backward_gradient(a))",
    "convolve(a, uniform([3, 2], 1), 'clamp') - cross_correlate(b, full([6, 7], 0.02), 'cyclic')",
    "convolve_separable(a, [1, 2], [0.5], 0.25) + cross_correlate_separable(b, [1], [1, -1, 1])",
    "reduce_sum(back_project_frame(reduce_sum(project_frame([1, 2] * a, uniform([3, 3], 2) * [1, "
    "-1])), b[:2, :2]))",
    "reduce_sum(cross_correlate_filter_adjoint(pad(a, [0, 1]), b[:2, :2]) + "
    "convolve_filter_adjoint(b, a[:2, :2], 'zero'))",
    "real_part(fft_inverse(fft(a) * fftfreq(s, 0))) + irfft(rfft(b) * 1j, s)",
    "imaginary_part(fft_inverse_rows(fft_columns(a)) + fft_inverse_columns(fft_rows(b))) / (h + w)",
    "fft_inverse_ri(fft_ri(a, b)[0], 0)[1] + dct_inverse(dct(a) * b)",
    "transpose(dct_transposed(a) + dct_inverse_transposed(b))",
    "median_filter(a) + local_max(b, [[1, 0, 1]]) + local_min(a, [[1], [1]])",
    "dot(local_max_position(a + 9 * uniform(s, 7), [[1, 1]]), local_min_position(b + 9 * "
    "uniform(s, 8), [[1, 1]]))",
    "(non_maximum_suppression(a + 9 * uniform(s, 9)) + oriented_non_maximum_suppression(pad(b + 9 "
    "* uniform(s, 4), 2), 1)[2:-2, 2:-2]) / 9",
    "bilateral_filter(a, full([3, 3], 1), 2) + domain_transform_rows(b, 1, 4) / w",
    "domain_filter_rows(a, coordinates(s, 1), 1.5) + domain_filter_columns(b, coordinates([w, h], "
    "1), 2.5)"};
// NOLINTEND(bugprone-suspicious-missing-comma)

constexpr unsigned recipes_in_a_model = 7;

/// Consecutive seeds take consecutive parts of one shuffle, so that together they use every recipe.
std::string random_model(unsigned seed) {
  const unsigned models_per_shuffle = ceil_div(std::ssize(recipes), recipes_in_a_model);
  std::vector<std::string> shuffled = recipes;
  std::ranges::shuffle(shuffled, std::mt19937((seed - 1) / models_per_shuffle));
  std::mt19937 random(seed);
  const auto one_of = [&](const auto& choices) { return choices[random() % choices.size()]; };
  std::string text = fmt::format("h = {}\nw = {}\ns = [h, w]\n", one_of(Shape{2, 3, 8, 10}),
                                 one_of(Shape{2, 5, 16, 18}));
  text += "state u = 2 * uniform(s, 1) - 1\nstate v = uniform(s, 2)\na, b = u, v\n";
  for (unsigned k = 0; k < recipes_in_a_model; ++k) {
    const std::string& recipe =
        shuffled[((seed - 1) % models_per_shuffle * recipes_in_a_model + k) % shuffled.size()];
    text += fmt::format("a, b = tanh(({}) / 4), {}\n", recipe,
                        one_of(std::vector<std::string>{"a", "u", "shift(a, [1, -1], 'cyclic')",
                                                        "laplacian(a) / 8"}));
  }
  return text + "u <== a\nv <== (b + v) / 2\n";
}

}  // namespace

TEST_CASE("the random models have every operator that needs no file") {
  std::string all = random_model(1);
  for (const std::string& recipe : recipes) all += ' ' + recipe;
  const auto is_called = [&](const std::string& name) {
    return std::ranges::any_of(std::string(" (["), [&](char before) {
      return all.find(before + name + "(") != std::string::npos;
    });
  };
  for (const OperatorInfo& entry : operator_reference()) {
    const bool needs_file = entry.name == "load" || entry.name == "gpu_operator";
    // NumPy's functions are compared with NumPy itself.
    CHECK_MESSAGE((needs_file || entry.name.starts_with("np.") || is_called(entry.name)),
                  entry.name);
  }
}

TEST_CASE("random models agree with the interpreter" * doctest::test_suite("kernels")) {
  for (const unsigned seed : seeds(6)) {
    const std::string text = random_model(seed);
    INFO("seed ", seed, ":\n", text);
    const Model model = model_from(text);
    Config config = device_config(seed % 2 == 0 ? Schedule::cpu : Schedule::gpu);
    config.steps_per_launch = 1;
    check_close(run(model.circuit, config, 2), run(model.circuit, interpreter_config(), 2), 5e-5);
  }
}

}  // namespace pinion::testing
