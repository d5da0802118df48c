// Index arithmetic, checked at every position of every small case against a plain definition.
#include "core/ir/index.hpp"

#include <doctest/doctest.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "core/interpreter/evaluate.hpp"
#include "core/ir/verify.hpp"
#include "core/support/arithmetic.hpp"

namespace pinion::testing {
namespace {

using ir::Edge;
using ir::Index;
using ir::Indices;

constexpr std::array edges{Edge::any, Edge::clamp, Edge::cyclic, Edge::reflect};

/// What an index means, written without any of Index's own functions. It gives nothing where the
/// index leaves its axis without a rule, since the reader then discards the value.
std::optional<std::int64_t> meaning(const Index& index, const Shape& position) {
  auto sum = static_cast<double>(index.offset);
  for (std::size_t axis = 0; axis < position.size(); ++axis)
    sum += static_cast<double>(index.scales[axis] * position[axis]);
  auto at = static_cast<std::int64_t>(std::floor(sum / static_cast<double>(index.divisor)));
  const Edge edge = at < 0 ? index.low : index.high;
  while (at < 0 || at >= index.extent) {
    if (edge == Edge::any) return std::nullopt;
    if (edge == Edge::clamp) at += at < 0 ? 1 : -1;
    if (edge == Edge::cyclic) at += at < 0 ? index.extent : -index.extent;
    if (edge == Edge::reflect) at = at < 0 ? -1 - at : 2 * index.extent - 1 - at;
  }
  return at;
}

/// Where a load at `outer` of a load at `inner` reads, if both are defined there.
std::optional<std::int64_t> meaning(const Index& inner, const Indices& outer,
                                    const Shape& position) {
  Shape middle;
  for (const Index& index : outer) {
    const std::optional<std::int64_t> at = meaning(index, position);
    if (!at) return std::nullopt;
    middle.push_back(*at);
  }
  return meaning(inner, middle);
}

std::string text_of(const Index& index) {
  return fmt::format("({} . i + {}) / {} in {}, edges {} {}", to_string(index.scales), index.offset,
                     index.divisor, index.extent, static_cast<int>(index.low),
                     static_cast<int>(index.high));
}

struct IndexValues {
  Shape scales;
  Shape offsets;
  Shape extents;
  Shape divisors;
  bool has_unlike_edges = false;
};

/// Every index with these values, for a reader with `rank` axes.
std::vector<Index> all_indices(std::size_t rank, const IndexValues& values) {
  const Shape counts{std::ssize(values.offsets), std::ssize(values.extents),
                     std::ssize(values.divisors), 4, values.has_unlike_edges ? 4 : 1};
  std::vector<Index> all;
  for (const Shape& pick : positions_in(joined(counts, Shape(rank, std::ssize(values.scales))))) {
    Shape scales;
    while (scales.size() < rank) scales.push_back(values.scales[pick[5 + scales.size()]]);
    all.push_back({scales, values.offsets[pick[0]], values.extents[pick[1]], edges.at(pick[3]),
                   edges.at((pick[3] + pick[4]) % 4), values.divisors[pick[2]]});
  }
  return all;
}

/// Checks one composition at every position, and returns whether there was one.
bool check_composition(const Index& inner, const Indices& outer, const Shape& reader,
                       const std::vector<Shape>& positions) {
  const std::optional<Index> composed = compose(inner, outer, reader);
  if (!composed) return false;
  for (const Shape& position : positions) {
    const std::optional<std::int64_t> expected = meaning(inner, outer, position);
    if (expected && meaning(*composed, position) != expected)
      FAIL(text_of(inner), " through ", text_of(outer[0]), " at ", to_string(position));
  }
  return true;
}

/// A graph whose first node is a table in which each element is its own place in C order.
ir::Graph graph_of_places(const Shape& shape) {
  ir::Numbers places;
  while (std::ssize(places) < element_count(shape))
    places.push_back(static_cast<double>(places.size()));
  ir::Graph graph;
  graph.table(places, ir::Type::f64, shape);
  return graph;
}

ir::Numbers verified_values(const ir::Graph& graph, ir::NodeId root) {
  ir::verify(graph, {root});
  return *interpreter::evaluate(graph, {root}, {})[0];
}

}  // namespace

TEST_CASE("an index resolves as defined, and its range is exactly that of its raw values") {
  const Shape reader{3, 2};
  const std::vector<Shape> positions = positions_in(reader);
  for (const Index& index : all_indices(2, {{-3, 0, 1, 2}, {-7, 0, 2}, {1, 4}, {1, 2, 3}, true})) {
    Shape raws;
    for (const Shape& position : positions) {
      raws.push_back(index.raw(position));
      const std::int64_t resolved = index.resolve(raws.back());
      if (resolved != meaning(index, position).value_or(resolved) || resolved < 0 ||
          resolved >= index.extent)
        FAIL(text_of(index), " at ", to_string(position));
    }
    const auto [low, high] = std::ranges::minmax(raws);
    REQUIRE((index.range(reader).low == low && index.range(reader).high == high));
    REQUIRE(index.stays_inside(reader) == (low >= 0 && high < index.extent));
  }
}

TEST_CASE("simplifying an index changes no position that it reads") {
  int divisions_dropped = 0;
  int periods_dropped = 0;
  const IndexValues values{{-4, -1, 0, 1, 3, 6}, {-7, -1, 0, 2, 6}, {1, 2, 3}, {1, 2, 3}, true};
  for (const Shape& reader : {Shape{1}, Shape{5}, Shape{2, 3}, Shape{3, 1}}) {
    const std::vector<Shape> positions = positions_in(reader);
    for (const Index& index : all_indices(reader.size(), values)) {
      Index simpler = index;
      simpler.simplify(reader);
      if (simpler == index) continue;
      ++(simpler.divisor == index.divisor ? periods_dropped : divisions_dropped);
      for (const Shape& position : positions) {
        if (meaning(simpler, position) != meaning(index, position))
          FAIL(text_of(index), " became ", text_of(simpler), " at ", to_string(position));
      }
    }
  }
  CHECK(divisions_dropped > 1000);
  CHECK(periods_dropped > 100);
}

TEST_CASE("the digits of a flat position simplify to the reader's own axes") {
  const Shape shape{2, 3, 4};
  Indices digits = ir::unravelled(shape, shape);
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    digits[axis].simplify(shape);
    CHECK((digits[axis].follows(axis) && digits[axis].offset == 0));
  }
}

TEST_CASE("a composed index reads what the two loads would, and affine ones always compose") {
  const Shape reader{4};
  const std::vector<Shape> positions = positions_in(reader);
  const std::vector<Index> outers = all_indices(1, {{-1, 0, 1, 2}, {-2, 0, 3}, {3}, {1, 2}, true});
  for (const Index& inner : all_indices(1, {{-2, 0, 1, 3}, {-4, 0, 1}, {2, 3, 5}, {1, 2}})) {
    for (const Index& outer : outers) {
      const bool is_affine =
          outer.low == Edge::any && outer.high == Edge::any && outer.divisor == 1;
      const bool is_identity = inner.follows(0) && inner.offset == 0 && inner.extent == 3;
      if (!check_composition(inner, {outer}, reader, positions) && (is_affine || is_identity))
        FAIL(text_of(inner), " does not compose with ", text_of(outer));
    }
  }
}

TEST_CASE("composition is right through two axes that are shifted, mixed or exchanged") {
  const Shape reader{3, 2};
  const std::vector<Shape> positions = positions_in(reader);
  const std::vector<Index> firsts = all_indices(2, {{0, 1}, {-1, 1}, {3}, {1, 2}});
  const std::vector<Index> seconds = all_indices(2, {{-1, 0}, {1}, {2}, {1}});
  int composed = 0;
  for (const Index& inner : all_indices(2, {{-1, 0, 1}, {0, 2}, {2, 3}, {1, 2}})) {
    for (const Index& first : firsts) {
      for (const Index& second : seconds)
        composed += static_cast<int>(check_composition(inner, {first, second}, reader, positions));
    }
  }
  CHECK(composed > 10000);
}

TEST_CASE("a graph's loads and position tests mean what their indices did before interning") {
  const Shape reader{2, 3};
  const std::vector<Shape> positions = positions_in(reader);
  for (const Index& index : all_indices(2, {{-1, 0, 1, 4}, {-2, 0, 3}, {4}, {1, 2}})) {
    CAPTURE(text_of(index));
    ir::Graph graph = graph_of_places({4});
    const auto values_of = [&](ir::NodeId node) {
      return verified_values(graph, graph.convert(node, ir::Type::f64));
    };
    const ir::Numbers loaded = values_of(graph.load(0, {index}, reader));
    const ir::Numbers counted = values_of(graph.position(ir::Op::coordinate, index, reader));
    const ir::Numbers before = values_of(graph.position(ir::Op::before, index, reader));
    const ir::Numbers beyond = values_of(graph.position(ir::Op::beyond, index, reader));
    for (std::size_t k = 0; k < positions.size(); ++k) {
      const std::optional<std::int64_t> at = meaning(index, positions[k]);
      const std::int64_t raw = index.raw(positions[k]);
      REQUIRE((!at || (loaded[k] == static_cast<double>(*at) && counted[k] == loaded[k])));
      REQUIRE((before[k] == (raw < 0 ? 1 : 0) && beyond[k] == (raw >= 4 ? 1 : 0)));
    }
  }
}

TEST_CASE("any chain of reshapes keeps C order, and so does a flip of its result") {
  // Rows of 16 are dense, so loads may view them as any shape.
  const std::vector<Shape> shapes{{48},   {3, 16},   {16, 3},    {1, 48},   {48, 1},
                                  {6, 8}, {2, 3, 8}, {3, 1, 16}, {4, 4, 3}, {3, 2, 8}};
  for (const Shape& pick : positions_in(Shape(3, std::ssize(shapes)))) {
    CAPTURE(to_string(pick));
    ir::Graph graph = graph_of_places(shapes[pick[0]]);
    const Shape& last = shapes[pick[2]];
    const ir::NodeId reshaped = graph.reshape(graph.reshape(0, shapes[pick[1]]), last);
    ir::Numbers expected = graph.table_of(0)->all(graph[0].shape);
    REQUIRE(verified_values(graph, reshaped) == expected);

    Indices flip = ir::identity_indices(last);
    for (std::size_t axis = 0; axis < last.size(); ++axis) {
      flip[axis].scales[axis] = -1;
      flip[axis].offset = last[axis] - 1;
    }
    std::ranges::reverse(expected);
    REQUIRE(verified_values(graph, graph.load(reshaped, flip, last)) == expected);
  }
}

}  // namespace pinion::testing
