// The members of `MemberAxis` for calls and loops.
#include "core/fields/planes.hpp"
#include "core/ir/loop.hpp"
#include "core/support/arithmetic.hpp"
#include "core/support/messages.hpp"
#include "core/transforms/member_axis.hpp"

namespace pinion::transforms {
namespace {

using ir::NodeId;
using ir::NodeIds;
using ir::Op;

NodeId as_number(ir::Graph& graph, Op comparison, NodeId a, NodeId b) {
  return graph.convert(graph.scalar(comparison, {a, b}), ir::field_element);
}

NodeId is_not_zero(ir::Graph& graph, NodeId x) {
  return as_number(graph, Op::not_equal, x, graph.constant(0, ir::field_element));
}

/// Rebuilds a loop for all members. If they can end after different counts, it carries two more
/// values: which members go on, and whether any does.
class MemberLoop {
 public:
  MemberLoop(const ir::Loop& loop, const Members& members, std::vector<bool> has_members)
      : loop_(loop), members_(members), has_members_(std::move(has_members)) {
    while (!try_body()) {
    }
  }

  bool has_members(std::size_t slot) const { return has_members_[slot]; }
  bool diverges() const {
    return (loop_.condition && has_members_[*loop_.condition]) ||
           (loop_.count_operand && has_members_[*loop_.count_operand]);
  }
  std::uint32_t moved(std::uint32_t slot) const {
    return slot + (diverges() && slot >= carried() ? 2 : 0);
  }
  std::size_t carried() const { return loop_.body->roots.size(); }
  std::shared_ptr<const ir::Computation> body() const { return body_; }

 private:
  Batched input(std::uint32_t slot, const ir::Node& like) const {
    const Shape shape = has_members_[slot] ? joined({members_.count}, like.shape) : like.shape;
    return {body_->graph.input(moved(slot), like.type, shape, like.variability),
            has_members_[slot]};
  }

  /// Returns false if more of the carried values turn out to differ between members.
  bool try_body() {
    if (diverges()) std::fill_n(has_members_.begin(), carried(), true);
    const auto& [from, roots] = *loop_.body;
    body_ = std::make_shared<ir::Computation>();
    ir::Graph& graph = body_->graph;
    std::optional<NodeId> active;
    if (diverges())
      active =
          graph.input(carried(), ir::field_element, {members_.count}, ir::Variability::each_step);
    MemberAxis axis(from, graph, members_, std::bind_front(&MemberLoop::input, this), active);
    const std::vector<bool> before = has_members_;
    std::vector<Batched> next;
    for (NodeId root : roots) next.push_back(axis.copy(root));
    for (std::size_t slot = 0; slot < carried(); ++slot)
      has_members_[slot] = before[slot] || next[slot].has_members;
    if (has_members_ != before) return false;
    for (std::uint32_t slot = 0; slot < carried(); ++slot) {
      const Shape& shape = from[roots[slot]].shape;
      NodeId value = has_members_[slot] ? axis.spread(next[slot], shape) : next[slot].id;
      if (active) {
        const NodeId old =
            input(slot, {.shape = shape, .variability = ir::Variability::each_step}).id;
        value = graph.scalar(
            Op::select,
            {graph.convert(axis.spread({*active, true}, shape), ir::Type::boolean), value, old});
      }
      body_->roots.push_back(value);
    }
    if (active) add_conditions(*active);
    return true;
  }

  void add_conditions(NodeId active) const {
    ir::Graph& graph = body_->graph;
    if (loop_.condition)
      active =
          graph.scalar(Op::multiply, {active, is_not_zero(graph, body_->roots[*loop_.condition])});
    if (loop_.count_operand) {
      const NodeId done = graph.add(
          {Op::time, ir::Type::integer, {}, {}, ir::Time{0, 1}, ir::Variability::each_step});
      const NodeId count =
          input(*loop_.count_operand, {.variability = ir::Variability::on_request}).id;
      active = graph.scalar(
          Op::multiply,
          {active, as_number(graph, Op::less, graph.convert(done, ir::field_element), count)});
    }
    body_->roots.push_back(active);
    body_->roots.push_back(graph.reduce(active, 0, Op::max));
  }

  const ir::Loop& loop_;
  const Members& members_;
  std::vector<bool> has_members_;
  std::shared_ptr<ir::Computation> body_;
};

}  // namespace

MemberAxis::Operands MemberAxis::call(NodeId id, const Operands& in) {
  Operands& results = results_[{from_[id].as<ir::CallResult>().call, from_[id].operands}];
  if (!results.empty()) return results;
  const ir::Call& what = from_.call_of(id);
  if (what.loop() != nullptr) return results = loop(*what.loop(), in);
  if (what.gradient_rule() != nullptr) return results = gradient_rule(what, in);
  const bool scatters =
      std::holds_alternative<ir::Accumulate>(what.what) && !is_packed(what.outputs[0]);
  for (NodeId result : std::holds_alternative<ir::Fourier>(what.what)
                           ? fourier(what, in[0])
                           : (scatters ? accumulate(what, in) : call_for_each_member(what, in)))
    results.push_back({result, true});
  return results;
}

MemberAxis::Operands MemberAxis::gradient_rule(const ir::Call& call, const Operands& in) {
  ir::Call all = call;
  NodeIds operands;
  for (const Batched& operand : in) {
    all.inputs[operands.size()].shape = into_[operand.id].shape;
    operands.push_back(operand.id);
  }
  std::copy_n(all.inputs.begin(), all.outputs.size(), all.outputs.begin());
  Operands results;
  for (NodeId result : into_.call(std::make_shared<const ir::Call>(std::move(all)), operands))
    results.push_back({result, in[results.size()].has_members});
  return results;
}

NodeIds MemberAxis::fourier(const ir::Call& call, const Batched& operand) {
  const Shape whole = into_[operand.id].shape;
  const Shape dense = ir::is_dense(whole) ? whole : Shape{element_count(whole)};
  ir::Call all{call.name, call.what, {{dense}}, {{dense}}};
  std::get<ir::Fourier>(all.what).batch *= members_.count;
  return {into_.reshape(into_.call(std::make_shared<const ir::Call>(std::move(all)),
                                   {into_.reshape(operand.id, dense)})[0],
                        whole)};
}

/// The member becomes the first of each point's positions.
NodeIds MemberAxis::accumulate(const ir::Call& call, const Operands& in) {
  const Shape& points = call.inputs[0].shape;
  ir::Call all = call;
  for (std::vector<FieldType>* types : {&all.inputs, &all.outputs}) {
    for (FieldType& type : *types) type.shape = with_members(type.shape);
  }
  all.inputs[0].tensor = {call.inputs[0].components() + 1};
  if (std::max(all.inputs[0].points(), all.outputs[0].points()) >= std::int64_t{1} << 32)
    reject("{}: all members together must have fewer than 2**32 points and cells", call.name);
  NodeIds operands{
      into_.convert(into_.position(Op::coordinate, member_index(points), with_members(points)),
                    ir::field_element)};
  for (const Batched& operand : in) operands.push_back(spread(operand, points));
  return into_.call(std::make_shared<const ir::Call>(std::move(all)), operands);
}

NodeIds MemberAxis::call_for_each_member(const ir::Call& call, const Operands& in) {
  constexpr std::int64_t max_members = 256;
  if (members_.count > max_members)
    reject(
        "'{}' runs once for each member, so an ensemble with it can have at most {} members, but "
        "this one has {}",
        call.name, max_members, members_.count);
  NodeIds results;
  for (const Shape& shape : call.output_shapes())
    results.push_back(into_.constant(0, ir::field_element, with_members(shape)));
  for (std::int64_t member = 0; member < members_.count; ++member) {
    NodeIds operands;
    for (const auto& [id, has_members] : in) {
      const Shape own(into_[id].shape.begin() + (has_members ? 1 : 0), into_[id].shape.end());
      ir::Indices indices = ir::identity_indices(own);
      indices.insert(indices.begin(), ir::Index::fixed(member, own.size(), members_.count));
      operands.push_back(has_members ? into_.load(id, indices, own) : id);
    }
    ir::Call one = call;
    if (auto* function = std::get_if<ir::HostFunction>(&one.what);
        function != nullptr && member > 0) {
      std::vector<CpuOperator>& kernels = *members_.cpu_kernels;
      kernels.push_back(CpuOperator(kernels[std::exchange(function->number, kernels.size())]));
    }
    for (std::size_t k = 0;
         NodeId part : into_.call(std::make_shared<const ir::Call>(std::move(one)), operands)) {
      const Shape& own = into_[part].shape;
      results[k] = into_.update(results[k], into_.reshape(part, joined({1}, own)),
                                {joined({member}, Shape(own.size())), Shape(own.size() + 1, 1)});
      ++k;
    }
  }
  return results;
}

MemberAxis::Operands MemberAxis::loop(const ir::Loop& loop, const Operands& in) {
  std::vector<bool> differs;
  for (const Batched& operand : in) differs.push_back(operand.has_members);
  const MemberLoop rebuilt(loop, members_, differs);
  NodeIds operands;
  for (const Batched& operand : in)
    operands.push_back(rebuilt.has_members(operands.size()) && !operand.has_members
                           ? spread(operand, into_[operand.id].shape)
                           : operand.id);
  ir::Loop all = loop;
  all.body = rebuilt.body();
  if (rebuilt.diverges()) {
    NodeId starts = active_.value_or(into_.constant(1, ir::field_element, {members_.count}));
    if (loop.condition)
      starts = into_.scalar(Op::multiply, {starts, is_not_zero(into_, operands[*loop.condition])});
    if (loop.count_operand) {
      const NodeId count = operands[*loop.count_operand];
      const NodeId is_positive =
          as_number(into_, Op::less, into_.constant(0, ir::field_element), count);
      starts = into_.scalar(Op::multiply, {starts, is_positive});
      // The members' own counts end the loop, and this one only exempts it from `max-iterations`.
      all.count = static_cast<std::int64_t>(ir::max_integer);
      all.count_operand.reset();
    }
    all.condition = rebuilt.carried() + 1;
    operands.insert(operands.begin() + static_cast<std::ptrdiff_t>(rebuilt.carried()),
                    {starts, into_.reduce(starts, 0, Op::max)});
  }
  Operands results;
  for (NodeId result : ir::add_loop(into_, std::move(all), operands))
    results.push_back(
        {result, results.size() >= rebuilt.carried() || rebuilt.has_members(results.size())});
  return results;
}

}  // namespace pinion::transforms
