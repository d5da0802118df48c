#include <pinion/gradient_rules.hpp>

#include "core/circuit/building.hpp"
#include "core/operators/registry.hpp"

namespace pinion {

using namespace detail;

namespace {

/// A complex gradient is ∂/∂x - i·∂/∂y, but the planes of a cotangent are ∂/∂x and ∂/∂y.
Field between_conventions(const Field& x) { return is_complex(x) ? conjugate(x) : x; }

/// Returns a field whose nodes differ from all others, so that a cotangent can replace them.
Field stand_in_for(const Field& value) {
  ir::Graph& graph = graph_of(value);
  return make_field(value, arithmetic_type(value), [&](std::size_t plane) {
    return graph.distinct_copy(planes_of(value)[plane]);
  });
}

Field checked_gradient(const Field& given, const Field& input, std::size_t place) {
  const Field own = as_field(given, Access::data(input));
  const Field gradient = is_complex(input) || !is_complex(own) ? own : real_part(own);
  if (!broadcasts_to(gradient.type(), input.type())) {
    reject("with_gradient: input {} is a {}, but the rule gives it the gradient of a {}", place,
           to_string(input.type()), to_string(own.type()));
  }
  return between_conventions(broadcast(gradient, arithmetic_type(input)));
}

Value rule_from_model(const Registry::Call& call) {
  const auto fields_at = [&](std::size_t position) {
    const Value given = call.get<Value>(position);
    Fields fields;
    for (const Value& item : given.list() != nullptr ? *given.list() : Value::List{given})
      fields.push_back(to_field(item, call.context().circuit));
    return fields;
  };
  const Value rule = call.get<Value>(2);
  if (rule.function() == nullptr)
    reject("with_gradient: the rule must be a function, but is {}", rule.describe());
  const auto apply_rule = [&](const Fields& gradients) {
    const Value result = rule.function()->call({{gradients.begin(), gradients.end()}});
    std::vector<std::optional<Field>> fields;
    for (const Value& item : result.list() != nullptr ? *result.list() : Value::List{result}) {
      fields.emplace_back();
      if (!item.is_none()) fields.back() = to_field(item, call.context().circuit);
    }
    return fields;
  };
  const Fields results = with_gradient(fields_at(0), fields_at(1), apply_rule);
  if (call.get<Value>(0).list() == nullptr) return results[0];
  return Value::List(results.begin(), results.end());
}

}  // namespace

Fields with_gradient(const Fields& values, const Fields& inputs, const GradientRule& rule) {
  const Fields all = as_fields("with_gradient", {values.begin(), values.end()});
  Fields stand_ins;
  Fields gradients;
  for (const Field& value : all)
    gradients.push_back(between_conventions(stand_ins.emplace_back(stand_in_for(value))));
  const std::vector<std::optional<Field>> given = rule(gradients);
  if (given.size() != inputs.size()) {
    reject("with_gradient: the rule must return a gradient or None for each of {}, but returned {}",
           counted(std::ssize(inputs), "input"), given.size());
  }
  Fields reached;
  Fields cotangents;
  for (std::size_t k = 0; k < inputs.size(); ++k) {
    if (!given[k]) continue;
    reached.push_back(as_field(inputs[k], Access::data(all[0])));
    cotangents.push_back(checked_gradient(*given[k], reached.back(), k));
  }

  ir::Graph& graph = graph_of(all[0]);
  const ir::GradientRule counts{static_cast<std::uint32_t>(all_planes(all).size()),
                                static_cast<std::uint32_t>(all_planes(reached).size())};
  ir::Call what{"a gradient rule", counts};
  ir::NodeIds operands;
  for (const Fields& group : {all, stand_ins, reached, cotangents})
    std::ranges::copy(all_planes(group), std::back_inserter(operands));
  for (ir::NodeId operand : operands) what.inputs.push_back({graph[operand].shape});
  what.outputs.assign(what.inputs.begin(), what.inputs.begin() + counts.values);
  return with_planes(all, graph.call(std::make_shared<const ir::Call>(what), operands));
}

Field stop_gradient(const Field& x) {
  // A constant stays one, so that it can still be used while the circuit is built.
  const auto is_fixed = [&](ir::NodeId id) {
    return graph_of(x)[id].variability == ir::Variability::never;
  };
  if (std::ranges::all_of(planes_of(x), is_fixed)) return x;
  return with_gradient({x}, {},
                       [](const Fields&) { return std::vector<std::optional<Field>>{}; })[0];
}

void register_gradient_rules(Registry& registry) {
  registry.begin_family("Gradients");
  registry.add("stop_gradient", stop_gradient, {"x"},
               "`x`, through which no [gradient](gradients.md) passes.");
  registry.add("with_gradient", {"values", "inputs", "rule"},
               "`values`, a field or a list, whose gradients pass to `inputs` only by "
               "[a rule](gradients.md#your-own-rules). The rule is a function from the gradient of "
               "each value to that of each input.",
               rule_from_model);
}

}  // namespace pinion
