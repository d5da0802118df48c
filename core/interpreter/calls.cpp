#include "core/interpreter/calls.hpp"

#include <algorithm>
#include <cmath>
#include <kissfft/kissfft.hh>

#include "core/fields/planes.hpp"
#include "core/support/messages.hpp"

namespace pinion::interpreter {
namespace {

using ir::Numbers;

Numbers transformed(const ir::Fourier& fourier, Numbers reals) {
  using Complex = std::complex<double>;
  const std::span all(reinterpret_cast<Complex*>(reals.data()), reals.size() / 2);
  std::size_t stride = element_count(fourier.lengths);
  for (const std::size_t length : fourier.lengths) {
    stride /= length;
    const kissfft<double> transform(length, false);
    std::vector<Complex> line(length);
    for (std::size_t number = 0; number < all.size() / length; ++number) {
      Complex* first = &all[number / stride * stride * length + number % stride];
      transform.transform(first, line.data(), 0, 1, stride);
      for (std::size_t k = 0; k < length; ++k) first[k * stride] = line[k];
    }
  }
  return reals;
}

double median(Numbers values) {
  if (std::ranges::any_of(values, [](double value) { return std::isnan(value); }))
    return std::nan("");
  std::ranges::sort(values);
  const double low = values[(values.size() - 1) / 2];
  return values.size() % 2 == 1 ? low : low / 2 + values[values.size() / 2] / 2;
}

std::vector<Numbers> accumulated(const ir::Call& call, const std::vector<Values>& operands) {
  const Shape& grid = call.outputs[0].shape;
  const auto cells = static_cast<std::size_t>(element_count(grid));
  const std::size_t points = operands[0]->size();
  const bool keeps_last = std::get<ir::Accumulate>(call.what).keeps_last;
  std::vector<Numbers> sums;
  for (const Shape& shape : call.output_shapes()) sums.emplace_back(element_count(shape));
  for (std::size_t point = 0; point < points; ++point) {
    std::size_t cell = 0;
    bool is_inside = true;
    for (std::size_t axis = 0; axis < grid.size() && is_inside; ++axis) {
      const double position = (*operands[axis])[point];
      is_inside = position >= 0 && position < static_cast<double>(grid[axis]);
      if (is_inside) cell = cell * grid[axis] + static_cast<std::size_t>(position);
    }
    for (std::size_t plane = 0; is_inside && plane < sums.size(); ++plane) {
      for (std::size_t layer = 0; layer * cells < sums[plane].size(); ++layer) {
        double& sum = sums[plane][layer * cells + cell];
        const double term = (*operands[grid.size() + plane])[layer * points + point];
        sum = keeps_last ? term : sum + term;
      }
    }
  }
  return sums;
}

}  // namespace

std::vector<Numbers> evaluate_call(const ir::Call& call, const std::vector<Values>& operands) {
  const auto* fourier = std::get_if<ir::Fourier>(&call.what);
  if (fourier != nullptr && fourier->kind == ir::Fourier::forward)
    return {transformed(*fourier, *operands[0])};
  if (std::holds_alternative<ir::Median>(call.what)) return {{median(*operands[0])}};
  if (std::holds_alternative<ir::Accumulate>(call.what)) return accumulated(call, operands);
  reject("'{}' cannot run in the interpreter", call.name);
}

}  // namespace pinion::interpreter
