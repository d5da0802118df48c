#include <ranges>

#include "optimizer/passes/passes.hpp"

namespace pinion::optimizer {

void apply_formats(Computation& computation, const RegisterFormats& formats) {
  const ir::Graph& from = computation.graph;
  const auto rounds = [&](ir::NodeId id) { return from[id].format.rounds(); };
  if (formats.empty() && std::ranges::none_of(std::views::iota(ir::NodeId{0}, from.size()), rounds))
    return;
  computation = rewrite(computation, [&](ir::Graph& into, ir::NodeId id, ir::NodeIds operands) {
    ir::Node node = from[id];
    if (node.op == ir::Op::input) node.format = formats.of(node.as<ir::Input>().slot);
    // The host rounds a table as it uploads it, so the device never holds the wide numbers.
    if (node.op == ir::Op::quantize && into[operands[0]].op == ir::Op::table &&
        !into[operands[0]].format.rounds()) {
      ir::Node table = into[operands[0]];
      table.format = node.format;
      return into.add(std::move(table));
    }
    for (ir::NodeId& operand : operands) {
      // A loop's body reads codes as any kernel does, but its count and condition must be reals.
      const bool needs_reals =
          node.op == ir::Op::call && (from.loop_of(id) == nullptr || into[operand].is_uniform());
      if (needs_reals && into[operand].format.is_narrow())
        operand = into.scalar(ir::Op::store, {operand});
    }
    return into.copy(from, std::move(node), std::move(operands));
  });
}

}  // namespace pinion::optimizer
