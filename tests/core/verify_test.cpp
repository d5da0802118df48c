// The verifier finds each kind of broken node, and the interpreter follows each node's type.
#include "core/ir/verify.hpp"

#include <cmath>

#include "core/interpreter/evaluate.hpp"
#include "tests/support/helpers.hpp"

namespace pinion::testing {
namespace {

using ir::Index;
using ir::NodeId;
using ir::Op;
using ir::Type;

struct SmallGraph {
  ir::Graph graph;
  const Shape shape{4, 6};
  const NodeId x = graph.input(0, Type::f32, shape, ir::Variability::each_step);
  const NodeId row = graph.input(1, Type::f32, {6}, ir::Variability::never);
  const NodeId two = graph.constant(2, Type::f32);
  const NodeId column = graph.position(Op::coordinate, Index::along(1, 2, 6), shape);
  const NodeId is_small = graph.scalar(Op::less, {x, two});

  std::string fault_in(const ir::NodeIds& roots, const ir::Postconditions& promised = {}) const {
    return error_of([&] { ir::verify(graph, roots, promised); });
  }
  void check_refused(const ir::Node& node, const std::string& rule) {
    const NodeId id = graph.add(node);
    check_mentions(fault_in({id}), {rule, "%" + std::to_string(id)});
  }
};

}  // namespace

TEST_CASE_FIXTURE(SmallGraph, "the verifier accepts a graph that has every type") {
  const NodeId position = graph.scalar(Op::add, {column, graph.convert(x, Type::integer)});
  const NodeId found = graph.add({Op::lookup, Type::f32, shape, {row, position}});
  const NodeId chosen = graph.scalar(Op::select, {is_small, found, two});
  CHECK(fault_in({graph.reduce(graph.convert(chosen, Type::f64), 1, Op::max)}) == "no error");
}

TEST_CASE_FIXTURE(SmallGraph, "the verifier refuses wrong operands, payloads and types") {
  check_refused({Op::add, Type::f32, shape, {x}}, "as many operands");
  check_refused({Op::input, Type::f32, shape, {}, ir::Constant{1}}, "payload suits");
  check_refused({Op::abs, Type::f32, shape, {x}, ir::Copy{1}}, "payload suits");
  check_refused({Op::add, Type::f32, shape, {column, x}}, "only a conversion mixes types");
  check_refused({Op::add, Type::f32, shape, {graph.constant(2, Type::f64), x}}, "mixes types");
  check_refused({Op::less, Type::f32, shape, {x, two}}, "the type follows");
  check_refused({Op::sqrt, Type::integer, shape, {column}}, "type suits the operation");
  check_refused({Op::add, Type::boolean, shape, {is_small, is_small}}, "type suits the operation");
  check_refused({Op::select, Type::f32, shape, {x, x, two}}, "a condition is a boolean");
  check_refused({Op::convert, Type::f32, shape, {x}}, "a conversion changes the type");
  check_refused({Op::constant, Type::integer, {}, {}, ir::Constant{0.5}}, "a value of its type");
  check_refused({Op::lookup, Type::f32, shape, {row, x}}, "positions are integers");
  check_refused({Op::reduce, Type::integer, {}, {column}, ir::Reduce{}}, "holds only reals");
  check_refused({Op::reduce, Type::f32, {}, {x}, ir::Reduce{0, Op::pow}}, "a combiner is");
  check_refused({Op::time, Type::integer, {}, {}, ir::Time{}}, "changes when its operands do");
  check_mentions(fault_in({is_small}), {"memory holds only reals"});
  check_mentions(fault_in({graph.size()}), {"each root is a node"});
}

TEST_CASE_FIXTURE(SmallGraph, "the verifier refuses wrong shapes and indices") {
  const auto load = [&](NodeId source, const ir::Indices& indices) {
    return ir::Node{Op::load, Type::f32, shape, {source}, ir::Load{indices}};
  };
  check_refused({Op::add, Type::f32, shape, {x, row}}, "the node's shape, or no axes");
  check_refused({Op::abs, Type::f32, shape, {two}}, "only a load broadcasts");
  check_refused({Op::constant, Type::f32, {0}, {}, ir::Constant{1}}, "no axis is empty");
  check_refused({Op::lookup, Type::f32, shape, {x, column}}, "a position for each axis");
  check_refused({Op::fold, Type::f32, {6}, {x}, ir::Fold{}}, "the fold's axes, and then more");
  check_refused({Op::reduce, Type::f32, {6}, {x}, ir::Reduce{1}}, "has its kept axes");
  check_refused({Op::reduce, Type::f32, {3}, {x}, ir::Reduce{0, Op::add, {2, 4}}}, "its blocks");
  check_refused({Op::choice, Type::f32, shape, {x, row}, ir::Choice{}}, "both methods");
  check_refused(load(row, {}), "only a node without axes is broadcast");
  check_refused(load(row, {Index::along(1, 2, 5)}), "indices cover its source");
  check_refused(load(x, {Index::along(1, 2, 24)}), "rows that may be padded");
  check_refused(load(row, {Index::along(0, 1, 6)}), "a scale for each axis");
  check_refused(load(row, {Index::fixed(6, 2, 6)}), "a fixed index lies inside");

  const NodeId short_table = graph.table(ir::Numbers(3), Type::f32, {4});
  check_mentions(fault_in({short_table}), {"a number for each element"});
  const ir::Call median{"median", ir::Median{}, {FieldType{}}, {FieldType{shape}}};
  check_mentions(fault_in(graph.call(std::make_shared<const ir::Call>(median), {row})),
                 {"the planes of its inputs"});
}

TEST_CASE_FIXTURE(SmallGraph, "the verifier checks a postcondition only where it is promised") {
  const auto check_promise = [&](const ir::NodeIds& roots, const ir::Postconditions& promised,
                                 const std::string& rule) {
    CHECK(fault_in(roots) == "no error");
    check_mentions(fault_in(roots, promised), {rule});
  };
  check_promise({x}, {.real_type = Type::f64}, "the run's precision");
  check_promise({graph.add({Op::choice, Type::f32, shape, {x, x}, ir::Choice{}})},
                {.has_no_choices = true}, "no choice");
  check_promise({graph.table(ir::Numbers(3), Type::f32, {3})}, {.has_no_tables = true}, "no table");
  check_promise({graph.scalar(Op::add, {two, two})}, {.has_folded_constants = true}, "are folded");
  check_promise({graph.constant(0.1, Type::f32)}, {.has_folded_constants = true}, "are rounded");
  check_promise({graph.reduce(x, 0, Op::add)}, {.has_blocked_reductions = true}, "has a block");
  check_promise({two, two}, {.has_distinct_roots = true}, "a buffer of its own");
  check_promise({x}, {.has_distinct_roots = true}, "a buffer of its own");
}

TEST_CASE("the interpreter rounds each node to its own type") {
  ir::Graph graph;
  const Numbers given{-2.75, -0.5, 1e-60, 16'777'217, 1e300, NAN};
  const NodeId x = graph.table(given, Type::f64, {6});
  const auto values = [&](NodeId node) { return *interpreter::evaluate(graph, {node}, {})[0]; };
  const NodeId single = graph.convert(x, Type::f32);
  CHECK(same_bits(values(single), {-2.75, -0.5, 0, 16'777'216, INFINITY, NAN}));
  CHECK(same_bits(values(graph.convert(x, Type::integer)), {-2, 0, 0, 16'777'217, 0x1p53, 0}));
  CHECK(values(graph.convert(x, Type::boolean)) == Numbers{1, 1, 1, 1, 1, 1});
  CHECK(values(graph.convert(single, Type::boolean)) == Numbers{1, 1, 0, 1, 1, 1});
}

}  // namespace pinion::testing
