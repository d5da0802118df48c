#include <algorithm>
#include <cmath>

#include "core/circuit/surrogate.hpp"
#include "core/operators/cell.hpp"
#include "core/operators/registry.hpp"
#include "core/operators/scaling.hpp"

namespace pinion {

using namespace detail;
using ir::Op;

namespace {

/// Combines each run of consecutive components. The last run may be short.
Field over_runs(Op combiner, const Field& x, std::int64_t run) {
  const std::int64_t count = x.type().components();
  const Shape tensor = run == count ? Shape{} : Shape{ceil_div(count, run)};
  return tabulate(x, x.shape(), tensor, [&](const Cell& cell) {
    return cell.combine(combiner, {run}, [&](const Cell& inner, const Point& k) {
      const At position = run * cell.component + k[0];
      const Field value = inner.part(x, {{position}});
      return count % run == 0
                 ? value
                 : where(inner.reaches(position, count), ir::identity_of(combiner), value);
    });
  });
}

/// Long blocks are combined in short runs, and those again, which keeps a sum accurate.
Field over_blocks(Op combiner, Field x, std::int64_t factor) {
  constexpr std::int64_t longest_run = 64;
  while (factor > longest_run) {
    std::int64_t run = longest_run;
    const bool is_one_block = factor == x.type().components();
    while (!is_one_block && factor % run != 0) --run;
    if (run == 1) break;
    x = over_runs(combiner, x, run);
    factor = ceil_div(factor, run);
  }
  return over_runs(combiner, x, factor);
}

/// Makes the equal extremes of a block share its gradient evenly, as a chain of `max` would not.
Field with_even_shares(const Field& extremes, const Field& x, std::int64_t factor) {
  const auto repeated = [&](const Field& of_blocks) {
    return tabulate(x, x.shape(), x.type().tensor, [&](const Cell& cell) {
      return cell.part(of_blocks, {{cell.component / factor}});
    });
  };
  const Field is_extreme = x == repeated(extremes);
  return differentiated_as(extremes, over_blocks(Op::add, where(is_extreme, x, 0.0), factor) /
                                         max(over_blocks(Op::add, is_extreme, factor), 1.0));
}

Field block_reduce(std::string_view operation, Op combiner, const Field& x, std::int64_t factor) {
  if (combiner != Op::add) expect_real(operation, x);
  const std::int64_t count = x.type().components();
  if (factor < 1 || count % factor != 0) {
    reject("{}: the factor must divide the {} of a {}, but is {}", operation,
           counted(count, "component"), to_string(x.type()), factor);
  }
  if (combiner != Op::add && factor > 2)
    return with_even_shares(over_blocks(combiner, x, factor), x, factor);
  const auto& merged_sums = Access::data(x)->merged_sums;
  const auto merged = merged_sums.find(planes_of(x));
  if (combiner != Op::add || merged == merged_sums.end() || merged->second.factor != factor)
    return over_blocks(combiner, x, factor);
  const Field stored =
      on_parts(x, [](const Field& part) { return pointwise("store", Op::store, {part}); });
  const Field plain = over_blocks(combiner, stored, factor);
  return either(plain, Access::field(Access::data(x), plain.type(), merged->second.planes),
                {merged->second.method});
}

Field over_points(std::string_view operation, Op combiner, const Field& x) {
  if (combiner != Op::add) expect_real(operation, x);
  if (x.shape().empty()) return x;
  const FieldType type{{}, x.type().tensor, is_complex(x) ? Element::complex : Element::real};

  return make_field(x, type, [&](std::size_t plane) {
    return graph_of(x).reduce(planes_of(x)[plane], plane_shape(type).size(), combiner);
  });
}

/// The first maximum of each plane, as 1 among zeros, and its position on each axis. Going axis by
/// axis needs no index larger than a real can count.
std::pair<Field, std::vector<Operand>> winner_of(std::string_view operation, const Field& x) {
  expect_real(operation, x);
  expect_axes(operation, x);
  Field is_left = (x == field_reduce_max(x)) + (x != x);
  std::vector<Operand> position;
  for (std::size_t axis = 0; axis < x.shape().size(); ++axis) {
    const Field along = tabulate(
        x, x.shape(), {}, [&](const Cell& cell) { return cell.coordinate(cell.point[axis]); });
    position.emplace_back(field_reduce_min(where(is_left, along, ir::identity_of(Op::min))));
    is_left = is_left * (along == position.back());
  }
  return {is_left, position};
}

}  // namespace

Field block_reduce_sum(const Field& x, std::int64_t factor) {
  return block_reduce("block_reduce_sum", Op::add, x, factor);
}
Field block_reduce_min(const Field& x, std::int64_t factor) {
  return block_reduce("block_reduce_min", Op::min, x, factor);
}
Field block_reduce_max(const Field& x, std::int64_t factor) {
  return block_reduce("block_reduce_max", Op::max, x, factor);
}

Field reduce_sum(const Field& x) {
  return block_reduce("reduce_sum", Op::add, x, x.type().components());
}
Field reduce_min(const Field& x) {
  return block_reduce("reduce_min", Op::min, x, x.type().components());
}
Field reduce_max(const Field& x) {
  return block_reduce("reduce_max", Op::max, x, x.type().components());
}

Field field_reduce_sum(const Field& x) { return over_points("field_reduce_sum", Op::add, x); }
Field field_reduce_min(const Field& x) { return over_points("field_reduce_min", Op::min, x); }
Field field_reduce_max(const Field& x) { return over_points("field_reduce_max", Op::max, x); }
Field field_reduce_mean(const Field& x) {
  return field_reduce_sum(x) / static_cast<double>(x.type().points());
}

Field field_reduce_median(const Field& x) {
  expect(x.type().tensor.empty() && !is_complex(x), "field_reduce_median", "real scalars", x);
  return x.shape().empty() ? x : call({"field_reduce_median", ir::Median{}, {FieldType{}}}, {x})[0];
}

// Each norm is also summed at other scales, in the same pass, in case the plain sum leaves the
// range. Small terms are left out of a sum that is scaled down, since subnormal numbers are slow.
Field normalize_l1(const Field& x) {
  const Field plain = field_reduce_sum(magnitude(x));
  constexpr double down = 0x1p-40;
  const Field large = field_reduce_sum(magnitude(where(larger_part(x) > 1, x, 0.0) * down));
  const Field overflows = plain == INFINITY;
  return x * where(overflows, down, 1.0) / where(overflows, large, plain);
}

Field normalize_l2(const Field& x) {
  const auto sum_of_squares = [](const Field& z) {
    return field_reduce_sum(is_complex(z) ? sq(real_part(z)) + sq(imaginary_part(z)) : sq(z));
  };
  const Field plain = sum_of_squares(x);
  const Field down = power_of_two(x, -82, -600);
  const Field up = power_of_two(x, 86, 600);
  const Field large =
      sum_of_squares(where(larger_part(x) > power_of_two(x, 30, 400), x, 0.0) * down);
  const Field overflows = plain == INFINITY;
  const Field underflows = plain < power_of_two(x, -80, -900);
  return x * where(overflows, down, where(underflows, up, 1.0)) /
         sqrt(where(overflows, large, where(underflows, sum_of_squares(x * up), plain)));
}

Field winner_take_all(const Field& x) { return winner_of("winner_take_all", x).first; }

Field max_position(const Field& x) {
  expect(x.type().tensor.empty(), "max_position", "a scalar field", x);
  return vector_field(winner_of("max_position", x).second);
}

void register_reductions(Registry& registry) {
  registry.begin_family("Reductions");
  registry.add("reduce_sum", reduce_sum, {"x"}, "The sum of the components at each point.");
  registry.add("reduce_min", reduce_min, {"x"},
               "The smallest component at each point; NaN if any is.");
  registry.add("reduce_max", reduce_max, {"x"},
               "The largest component at each point; NaN if any is.");
  registry.add("block_reduce_sum", block_reduce_sum, {"x", "factor"},
               "The sum of each run of `factor` components: a shorter vector, or a scalar if there "
               "is one run.");
  registry.add("block_reduce_min", block_reduce_min, {"x", "factor"},
               "The minimum of each such run.");
  registry.add("block_reduce_max", block_reduce_max, {"x", "factor"},
               "The maximum of each such run.");
  registry.add("field_reduce_sum", field_reduce_sum, {"x"},
               "The sum over all points, for each component: a 0-D field.");
  registry.add("field_reduce_mean", field_reduce_mean, {"x"},
               "The mean over all points, for each component.");
  registry.add("field_reduce_min", field_reduce_min, {"x"},
               "The minimum over all points, for each component; NaN if any is.");
  registry.add("field_reduce_max", field_reduce_max, {"x"},
               "The maximum over all points, for each component; NaN if any is.");
  registry.add("field_reduce_median", field_reduce_median, {"x"},
               "The exact median of a scalar field, as NumPy's; NaN if any point is.");
  registry.add("normalize_l1", normalize_l1, {"x"},
               "`x / Σ abs(x)` over all points, for each component.");
  registry.add("normalize_l2", normalize_l2, {"x"}, "`x / sqrt(Σ abs(x)²)`, likewise.");
  registry.add(
      "winner_take_all", winner_take_all, {"x"},
      "For each component, 1 at its first maximum in row-major order and 0 elsewhere. A NaN wins.");
  registry.add("max_position", max_position, {"x"},
               "That winner's position in a scalar field, as a 0-D vector.");
}

}  // namespace pinion
