#include "core/adjoint/axis_transpose.hpp"

#include <algorithm>

#include "core/ir/cell_choice.hpp"
#include "core/support/arithmetic.hpp"

namespace pinion::adjoint {
namespace {

using ir::Edge;
using ir::Index;
using ir::Indices;

constexpr std::size_t max_runs = 24;
/// More terms than this are added axis by axis.
constexpr std::size_t max_terms = 16;

/// Evenly spaced cells of the reader that read evenly spaced, distinct cells of the source.
struct Run {
  std::int64_t first = 0;
  std::int64_t stride = 1;
  std::int64_t target = 0;
  std::int64_t step = 1;
  std::int64_t count = 1;
  /// Whether the run is a whole axis, which wraps around.
  bool wraps = false;
};
using Runs = std::vector<Run>;

void append(Runs& runs, std::size_t first_open, Run run) {
  if (runs.size() > first_open && run.count == 1) {
    Run& last = runs.back();
    const std::int64_t step = last.count == 1 ? run.target - last.target : last.step;
    if (step != 0 && run.first == last.first + last.count * last.stride &&
        run.target == last.target + last.count * step) {
      last.step = step;
      ++last.count;
      return;
    }
  }
  runs.push_back(run);
}

/// Divides an axis of the reader into runs. It stops once there are too many.
Runs runs_of(const Index& index, const Shape& reader) {
  const std::optional<std::size_t> axis = index.first_axis();
  if (!axis) return {{.target = index.resolve(floor_div(index.offset, index.divisor))}};
  const std::int64_t length = reader[*axis];
  const std::int64_t scale = index.scales[*axis];
  if (index.follows(*axis) && length == index.extent && index.low == Edge::cyclic &&
      index.high == Edge::cyclic)
    return {{.target = index.offset, .count = length, .wraps = true}};
  Runs runs;
  for (std::int64_t phase = 0; phase < std::min(index.divisor, length); ++phase) {
    const std::size_t first_open = runs.size();
    for (std::int64_t i = phase; i < length && runs.size() <= max_runs; i += index.divisor) {
      const std::int64_t raw = floor_div(scale * i + index.offset, index.divisor);
      if (raw >= 0 && raw < index.extent) {
        const std::int64_t room = (scale > 0 ? index.extent - 1 - raw : raw) / std::abs(scale) + 1;
        const std::int64_t count = std::min(room, ceil_div(length - i, index.divisor));
        runs.push_back({i, index.divisor, raw, scale, count});
        i += (count - 1) * index.divisor;
      } else if ((raw < 0 ? index.low : index.high) != Edge::any) {
        append(runs, first_open, {i, index.divisor, index.resolve(raw)});
      }
    }
  }
  return runs;
}

/// Returns the cells of `g` that one run on each axis names, at their targets among zeros.
Term spread(const Indices& indices, const Runs& runs, Term g) {
  Shape shape;
  for (const Index& index : indices) shape.push_back(index.extent);
  Indices reads(g.shape().size(), Index::fixed(0, shape.size(), 1));
  ir::Update cells;
  Shape counts;
  for (std::size_t k = 0; k < indices.size(); ++k) {
    Run run = runs[k];
    if (run.count == 1) run.stride = run.step = 1;
    cells.origin.push_back(run.wraps ? 0 : run.target);
    cells.steps.push_back(run.step);
    counts.push_back(run.count);
    const std::optional<std::size_t> axis = indices[k].first_axis();
    if (!axis) continue;
    Index& read = reads[*axis];
    read.divisor = std::abs(run.step);
    read.scales[k] = run.step > 0 ? run.stride : -run.stride;
    read.offset = run.first * read.divisor - read.scales[k] * run.target;
    read.extent = g.shape()[*axis];
    if (run.wraps) read.low = read.high = Edge::cyclic;
  }
  return g.with(
      select_cells(g.graph(), cells, counts, g.load(reads, shape).id(), g.number(0).id()));
}

Term spread_all(const Indices& indices, const std::vector<Runs>& runs, Term g) {
  Shape counts;
  for (const Runs& on_axis : runs) counts.push_back(std::ssize(on_axis));
  std::optional<Term> sum;
  for (const Shape& choice : positions_in(counts)) {
    Runs chosen;
    for (std::size_t k = 0; k < runs.size(); ++k) chosen.push_back(runs[k][choice[k]]);
    const Term term = spread(indices, chosen, g);
    sum = sum ? *sum + term : term;
  }
  return sum.value();
}

/// Returns the transpose of a slice whose axes keep their order, as an update of zeros.
std::optional<Term> as_update(const Indices& indices, const Shape& source, Term g) {
  if (!is_slice(indices, g.shape())) return std::nullopt;
  ir::Update where;
  Shape counts;
  std::optional<std::size_t> last;
  for (const Index& index : indices) {
    const std::optional<std::size_t> axis = index.first_axis();
    if (axis && (std::exchange(last, axis) > axis || index.scales[*axis] < 0)) return std::nullopt;
    where.origin.push_back(index.offset);
    where.steps.push_back(axis ? index.scales[*axis] : 1);
    counts.push_back(axis ? g.shape()[*axis] : 1);
  }
  return g.with(g.graph().update(g.number(0, source).id(), g.reshape(counts).id(), where));
}

/// Whether a node only clears the cells that read past an edge which has no rule.
bool clears_outside(const Indices& indices, Term g) {
  if (g.node().op != Op::select || !g.operand(1).is(0)) return false;
  const ir::Node& test = g.operand(0).node();
  if (test.op != Op::before && test.op != Op::beyond) return false;
  return std::ranges::any_of(indices, [&](Index index) {
    if ((test.op == Op::before ? index.low : index.high) != Edge::any) return false;
    index.low = index.high = Edge::any;
    return index == test.as<ir::Position>().index;
  });
}

/// Takes the factors without axes off a cotangent, and the tests that the transpose makes anyway.
/// All taps of a stencil then read one node, which needs one window.
std::pair<Term, std::optional<Term>> without_factors(const Indices& indices, Term g) {
  const auto is_operand_uniform = [&](std::size_t k) { return g.operand(k).node().is_uniform(); };
  std::optional<Term> factor;
  while (!g.node().is_uniform()) {
    const Op op = g.node().op;
    if (clears_outside(indices, g) && !is_operand_uniform(2)) {
      g = g.operand(2);
    } else if (op == Op::negate) {
      factor = -factor.value_or(g.number(1));
      g = g.operand(0);
    } else if (op == Op::multiply && (is_operand_uniform(0) || is_operand_uniform(1))) {
      const std::size_t place = is_operand_uniform(0) ? 0 : 1;
      factor = factor ? *factor * g.operand(place) : g.operand(place);
      g = g.operand(1 - place);
    } else {
      break;
    }
  }
  return {g, factor};
}

Term axis_by_axis(const Indices& indices, const std::vector<Runs>& runs, Term g) {
  Indices order = indices;
  std::vector<Runs> whole(indices.size(), Runs(1));
  for (std::size_t k = 0; k < indices.size(); ++k) {
    const std::optional<std::size_t> axis = indices[k].first_axis();
    order[k].extent = whole[k][0].count = axis ? g.shape()[*axis] : 1;
  }
  g = spread_all(order, whole, g);
  for (std::size_t k = 0; k < indices.size(); ++k) {
    Indices along = ir::identity_indices(g.shape());
    along[k].extent = indices[k].extent;
    whole[k] = runs[k];
    g = spread_all(along, whole, g);
    whole[k] = {{.count = indices[k].extent}};
  }
  return g;
}

}  // namespace

std::optional<Term> transpose_axes(const Indices& indices, Term g, bool may_update) {
  if (indices.empty()) return g.reshape({});
  Shape source;
  std::vector<Runs> runs;
  std::size_t terms = 1;
  for (const Index& index : indices) {
    source.push_back(index.extent);
    terms *= runs.emplace_back(runs_of(index, g.shape())).size();
    if (runs.back().size() > max_runs) return std::nullopt;
  }
  if (terms == 0) return g.number(0, source);
  const auto [plain, factor] = without_factors(indices, g);
  std::optional<Term> sum = may_update ? as_update(indices, source, plain) : std::nullopt;
  if (!sum) sum = (terms <= max_terms ? spread_all : axis_by_axis)(indices, runs, plain);
  return factor ? *factor * *sum : *sum;
}

}  // namespace pinion::adjoint
