// Integer and boolean nodes in generated kernels.
#include <cmath>

#include "core/circuit/building.hpp"
#include "tests/support/helpers.hpp"

namespace pinion::testing {

TEST_CASE("kernels compute integers exactly, past what a float can count") {
  using ir::Op;
  using ir::Type;
  const Numbers given{-2.75, -0.5, 0, 3.5, 5e9, -1e30, INFINITY, NAN, 7};
  Circuit circuit;
  const Field x = circuit.state("x", circuit.field(Array({9}, given)));
  ir::Graph& graph = detail::graph_of(x);
  const auto integer = [&](double value) { return graph.constant(value, Type::integer); };
  const auto probe = [&](const std::string& name, ir::NodeId node) {
    circuit.probe(name, detail::field_of(detail::Access::data(circuit), node));
  };
  const ir::NodeId column = graph.position(Op::coordinate, ir::Index::along(0, 1, 9), {9});
  const ir::NodeId far = graph.scalar(Op::add, {column, integer(0x1p40)});
  const ir::NodeId mirrored = graph.scalar(Op::subtract, {integer(0x1p40 + 6), far});
  const ir::NodeId whole = graph.convert(detail::planes_of(x)[0], Type::integer);
  probe("whole", whole);
  probe("is_nonzero", graph.convert(whole, Type::boolean));
  probe("is_third", graph.scalar(Op::equal, {far, integer(0x1p40 + 2)}));
  probe(
      "found",
      graph.add({.op = Op::lookup, .shape = {9}, .operands = {detail::planes_of(x)[0], mirrored}}));

  for (const Config& config :
       {interpreter_config(), device_config(Schedule::cpu), device_config(Schedule::gpu)}) {
    const Snapshot result = run(circuit, config, 0);
    CHECK(same_bits(result.at("whole").to_vector(), {-2, 0, 0, 3, 5e9, -0x1p53, 0x1p53, 0, 7}));
    CHECK(result.at("is_nonzero").to_vector() == Numbers{1, 0, 0, 1, 1, 1, 1, 0, 1});
    CHECK(result.at("is_third").to_vector() == Numbers{0, 0, 1, 0, 0, 0, 0, 0, 0});
    CHECK(result.at("found").to_vector() ==
          Numbers{INFINITY, -1e30F, 5e9, 3.5, 0, -0.5, -2.75, -2.75, -2.75});
  }
}

}  // namespace pinion::testing
