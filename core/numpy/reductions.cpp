// Reductions along axes.
#include <algorithm>
#include <cmath>

#include "core/circuit/surrogate.hpp"
#include "core/numpy/table.hpp"

namespace pinion::np {
namespace {

using namespace detail;
using ir::Op;

/// Combines the axes from `first` on, but for the last `kept_last`.
Field reduced_run(const Field& x, Op combiner, std::size_t first, std::size_t kept_last) {
  FieldType type{x.shape(), x.type().tensor, is_complex(x) ? Element::complex : Element::real};
  type.shape.erase(type.shape.begin() + static_cast<std::ptrdiff_t>(first),
                   type.shape.end() - static_cast<std::ptrdiff_t>(kept_last));
  if (type.points() == x.type().points()) return np::reshape(x, type.shape);
  return make_field(x, type, [&](std::size_t plane) {
    return graph_of(x).reduce(planes_of(x)[plane], first + (is_packed(type) ? 1 : 0), combiner,
                              kept_last);
  });
}

Field reduced(std::string_view function, Op combiner, const Field& x, const Axes& axes,
              bool keepdims) {
  if (combiner != Op::add) expect_real(function, x);
  AxisList left = axes_among(function, axes, rank_of(x));
  std::ranges::sort(left);
  Indices restored(rank_of(x), Range{});
  for (const std::size_t axis : left) restored[axis] = newaxis;
  std::size_t trailing = rank_of(x);
  for (; !left.empty() && left.back() + 1 == trailing; left.pop_back()) --trailing;
  Field result = reduced_run(x, combiner, trailing, 0);
  for (; !left.empty(); left.pop_back())
    result = reduced_run(result, combiner, left.back(), rank_of(result) - left.back() - 1);
  const bool counts = combiner == Op::add || combiner == Op::multiply;
  return with_dtype(keepdims ? np::get(result, restored) : result,
                    counts ? promoted(dtype_of(x), {Dtype::integer}) : dtype_of(x));
}

double count_along(std::string_view function, const Field& x, const Axes& axes) {
  double count = 1;
  for (const std::size_t axis : axes_among(function, axes, rank_of(x)))
    count *= static_cast<double>(x.shape()[axis]);
  return count;
}

Field polar_product(const Field& z, const Axes& axes, bool keepdims) {
  return polar_complex(np::prod(magnitude(z), axes, keepdims), np::sum(phase(z), axes, keepdims));
}

/// Axes that are reduced in several runs would not give equal extremes equal shares of a gradient.
Field extreme_of(std::string_view function, Op combiner, const Field& x, const Axes& axes,
                 bool keepdims) {
  Field result = reduced(function, combiner, x, axes, keepdims);
  const AxisList along = axes_among(function, axes, rank_of(x));
  if (along.size() < 2 || std::ranges::min(along) + along.size() == rank_of(x)) return result;
  const Field is_extreme = x == reduced(function, combiner, x, axes, true);
  return differentiated_as(result, np::sum(pinion::where(is_extreme, x, 0.0), axes, keepdims) /
                                       pinion::max(np::sum(is_extreme, axes, keepdims), 1.0));
}

Field squared_size(const Field& x) {
  return is_complex(x) ? sq(real_part(x)) + sq(imaginary_part(x)) : sq(x);
}

/// Returns the first position of the least or the greatest value. A NaN wins.
Field position_of(std::string_view function, Op combiner, const Field& x, Axis axis,
                  bool keepdims) {
  const Axes axes = axis ? Axes(Shape{*axis}) : Axes();
  Field place = beside(x, 0);
  for (const std::size_t along : axes_among(function, axes, rank_of(x)))
    place = place * x.shape()[along] + positions_in_axis(x, x.shape(), along);
  const Field is_best = (x == reduced(function, combiner, x, axes, true)) + (x != x);
  return with_dtype(
      reduced(function, Op::min, pinion::where(is_best, place, INFINITY), axes, keepdims),
      integers);
}

Field matrix_norm(const Field& x, double ord, const AxisList& axes) {
  if (std::abs(ord) != 1 && !std::isinf(ord))
    reject(
        R"(np.linalg.norm: Pinion lacks the matrix norm {}; it has "fro", 1 and inf, or give an axis for a vector norm)",
        ord);
  const auto summed = static_cast<int>(axes[std::isinf(ord) ? 1 : 0]);
  const Field sums = np::sum(abs(x), summed, true);
  return (ord > 0 ? np::max : np::min)(sums, Shape(axes.begin(), axes.end()), true);
}

void add_reduction(Registry& registry, const std::string& name,
                   Field (*function)(const Field&, const Axes&, bool), bool takes_dtype,
                   const char* definition) {
  std::vector<Parameter> parameters{"a", {"axis", Value{}}, {"keepdims", Value::truth(false)}};
  if (takes_dtype) parameters.insert(parameters.begin() + 2, {"dtype", Value{}});
  registry.add("np." + name, parameters, definition, [=](const Registry::Call& call) {
    const auto typed = [&](const Field& x) {
      const bool converts = takes_dtype && !call.get<Value>(2).is_none();
      return converts ? astype(x, call.converted(2, to_type)) : x;
    };
    return typed(function(typed(call.get<Field>(0)), call.get<Axes>(1),
                          call.get<bool>(takes_dtype ? 3 : 2)));
  });
}

Value norm_from(const Registry::Call& call) {
  const auto ord = call.get<Value>(1);
  const bool is_plain = ord.is_none() || (ord.text() != nullptr && *ord.text() == "fro");
  return linalg::norm(call.get<Field>(0),
                      is_plain ? std::nullopt : std::optional(call.converted(1, to_number)),
                      call.get<Axes>(2), call.get<bool>(3));
}

}  // namespace

Field sum(const Field& x, const Axes& axes, bool keepdims) {
  return reduced("np.sum", Op::add, x, axes, keepdims);
}
Field min(const Field& x, const Axes& axes, bool keepdims) {
  return extreme_of("np.min", Op::min, x, axes, keepdims);
}
Field max(const Field& x, const Axes& axes, bool keepdims) {
  return extreme_of("np.max", Op::max, x, axes, keepdims);
}
Field any(const Field& x, const Axes& axes, bool keepdims) {
  return reduced("np.any", Op::max, nonzero(x), axes, keepdims);
}
Field all(const Field& x, const Axes& axes, bool keepdims) {
  return reduced("np.all", Op::min, nonzero(x), axes, keepdims);
}
Field count_nonzero(const Field& x, const Axes& axes, bool keepdims) {
  return reduced("np.count_nonzero", Op::add, nonzero(x), axes, keepdims);
}

Field prod(const Field& x, const Axes& axes, bool keepdims) {
  if (!is_complex(x)) return reduced("np.prod", Op::multiply, x, axes, keepdims);
  // The polar form has no derivative at a factor of 0.
  const Field is_zero = nonzero(x) == 0;
  const Field factors = pinion::where(is_zero, 1.0, x);
  const Field others = pinion::where(np::sum(is_zero, axes, true) == is_zero,
                                     polar_product(factors, axes, true) / factors, 0.0);
  return differentiated_as(polar_product(x, axes, keepdims),
                           np::sum(held(others) * x, axes, keepdims));
}

Field mean(const Field& x, const Axes& axes, bool keepdims) {
  return reduced("np.mean", Op::add, x, axes, keepdims) / count_along("np.mean", x, axes);
}

Field var(const Field& x, const Axes& axes, bool keepdims, std::int64_t ddof) {
  const double freedom = std::max(count_along("np.var", x, axes) - static_cast<double>(ddof), 0.0);
  return np::sum(squared_size(x - mean(x, axes, true)), axes, keepdims) / freedom;
}

Field std_dev(const Field& x, const Axes& axes, bool keepdims, std::int64_t ddof) {
  return pinion::sqrt(var(x, axes, keepdims, ddof));
}
Field argmin(const Field& x, Axis axis, bool keepdims) {
  return position_of("np.argmin", Op::min, x, axis, keepdims);
}
Field argmax(const Field& x, Axis axis, bool keepdims) {
  return position_of("np.argmax", Op::max, x, axis, keepdims);
}

Field linalg::norm(const Field& x, std::optional<double> ord, const Axes& axes, bool keepdims) {
  const AxisList along = axes_among("np.linalg.norm", axes, rank_of(x));
  if ((ord || axes.numbers()) && along.size() != 1 && along.size() != 2)
    reject("np.linalg.norm: with an order or an axis it needs 1 or 2 axes, but got {}",
           along.size());
  if (ord && along.size() == 2) {
    const Field kept = matrix_norm(x, *ord, along);
    return keepdims ? kept : squeeze(kept, Shape(along.begin(), along.end()));
  }
  if (ord.value_or(2) == 2) return pinion::sqrt(np::sum(squared_size(x), axes, keepdims));
  if (std::isinf(*ord)) return (*ord > 0 ? np::max : np::min)(abs(x), axes, keepdims);
  if (*ord == 0) return astype(count_nonzero(x, axes, keepdims), Type::real);
  return pow(np::sum(pow(abs(x), *ord), axes, keepdims), 1 / *ord);
}

void register_reductions(Registry& registry) {
  const Parameter axis{"axis", Value{}};
  const Parameter keepdims{"keepdims", Value::truth(false)};
  const auto spread = [](auto function) {
    return [=](const Registry::Call& call) {
      return function(call.get<Field>(0), call.get<Axes>(1), call.get<bool>(4),
                      call.get<std::int64_t>(3));
    };
  };
  const std::vector<Parameter> of_spread{"a", axis, {"dtype", Value{}}, {"ddof", 0.0}, keepdims};
  registry.begin_family("NumPy: along axes");
  add_reduction(registry, "sum", np::sum, true, "The sum along some axes, or all.");
  add_reduction(registry, "prod", np::prod, true, "The product.");
  add_reduction(registry, "mean", np::mean, true, "The mean.");
  add_reduction(registry, "min", np::min, false, "The least value; NaN if any is.");
  add_reduction(registry, "amin", np::min, false, "The same.");
  add_reduction(registry, "max", np::max, false, "The greatest value; NaN if any is.");
  add_reduction(registry, "amax", np::max, false, "The same.");
  add_reduction(registry, "any", np::any, false, "Whether any value is not 0.");
  add_reduction(registry, "all", np::all, false, "Whether no value is 0.");
  add_reduction(registry, "count_nonzero", count_nonzero, false, "How many values are not 0.");
  registry.add("np.var", of_spread, "The variance.", spread(var));
  registry.add("np.std", of_spread, "The standard deviation.", spread(std_dev));
  registry.add("np.argmin", argmin, {"a", axis, keepdims},
               "The first position of the least value. A NaN wins.");
  registry.add("np.argmax", argmax, {"a", axis, keepdims},
               "The first position of the greatest value. A NaN wins.");
  registry.add("np.allclose", {"a", "b", {"rtol", 1e-5}, {"atol", 1e-8}},
               "Whether `np.isclose` holds everywhere.", [](const Registry::Call& call) {
                 return np::all(std::apply(
                     isclose, Registry::unpack<Operand, Operand, Operand, Operand>(call)));
               });
  registry.add("np.linalg.norm", {"x", {"ord", Value{}}, axis, keepdims},
               "Any vector norm, or the matrix norm \"fro\", 1 or inf.", norm_from);
}

}  // namespace pinion::np
