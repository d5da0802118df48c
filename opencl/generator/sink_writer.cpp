// The members of `KernelWriter` that store sinks, for both schedules.
#include "opencl/generator/kernel_writer.hpp"
#include "optimizer/tiling/tiles.hpp"

namespace pinion::opencl {

using ir::NodeId;

ir::Op KernelWriter::combiner_of(NodeId sink) const {
  const ir::Node& node = graph_[sink];
  return node.op == ir::Op::pool ? node.as<ir::Pool>().combiner : node.as<ir::Reduce>().combiner;
}

Term KernelWriter::within_row(NodeId sink, const Term& value, const Site& site) {
  const Condition in_row = addressing_.within(ir::identity_indices(domain_).back(), site.as_owned(),
                                              {0, domain_.back() - 1});
  return expressions_.choose(in_row, value, {identity_of(sink)});
}

void KernelWriter::accumulate(NodeId sink, const Term& accumulator, const Term& value) {
  // Always a new constant: the same text means another value once the accumulator has changed.
  const std::string type = accumulator.is_vector ? dialect_.vector() : dialect_.real();
  const Term before{code_.variable("const " + type, "sum", accumulator.text),
                    accumulator.is_vector};
  code_.line("{} = {};", accumulator.text,
             expressions_.apply(combiner_of(sink), {before, value}).text);
}

Term KernelWriter::combine_lanes(ir::Op combiner, const std::string& vector) {
  const std::string name = code_.variable("const " + dialect_.vector(), "lanes", vector);
  std::vector<Term> terms;
  for (std::int64_t lane = 0; lane < dialect_.lanes; ++lane)
    terms.push_back({dialect_.lane(name, lane)});
  for (std::size_t half = terms.size() / 2; half > 0; half /= 2) {
    for (std::size_t k = 0; k < half; ++k)
      terms[k] = expressions_.apply(combiner, {terms[k], terms[k + half]});
  }
  return terms[0];
}

void KernelWriter::store_partial(NodeId reduction, const std::string& value) {
  const ir::Node& node = graph_[reduction];
  const Shape counts = optimizer::tile_counts(domain_, tile_.owned);
  const std::size_t kept_axes = node.as<ir::Reduce>().kept_axes;
  // A kept axis has tiles one cell long. The blocks along the others are numbered in C order.
  std::vector<std::string> positions;
  while (positions.size() < kept_axes) positions.push_back(begin(positions.size()));
  std::string block = "0";
  for (std::size_t axis = kept_axes; axis < domain_.size(); ++axis)
    block = fmt::format("({}) * {} + {} / {}", block, counts[axis], begin(axis), tile_.owned[axis]);
  if (node.shape.size() > kept_axes) positions.push_back(block);
  code_.line("{} = {};", addressing_.element(buffer_of(reduction), node.shape, positions), value);
}

std::string KernelWriter::ends_patch(NodeId pool, const std::string& row) const {
  const std::int64_t rows = graph_[pool].as<ir::Pool>().patch[0];
  // A tile starts with a patch. Its halo rows are counted from some patches earlier.
  std::string is_last = fmt::format("(uint)({} - begin0 + {}) % {} == 0", row,
                                    1 + round_up(warm_up_rows(), rows), rows);
  if (domain_[0] % rows == 0) return is_last;
  return fmt::format("({} || {} == {})", is_last, row, domain_[0] - 1);
}

void KernelWriter::store_pooled(NodeId pool, const Site& site, const std::string& value) {
  const Shape& patch = graph_[pool].as<ir::Pool>().patch;
  std::vector<std::string> positions;
  for (std::size_t axis = 0; axis < patch.size(); ++axis)
    positions.push_back(
        fmt::format("(u{})({}) / {}", addressing_.index_type(), site.axes[axis].text, patch[axis]));
  code_.line("{} = {};", addressing_.element(buffer_of(pool), graph_[pool].shape, positions),
             value);
}

void KernelWriter::store_sliced(NodeId slice, const std::vector<Position>& cell, bool is_in_step,
                                const std::string& value) {
  const ir::Node& node = graph_[slice];
  std::vector<std::string> conditions;
  std::vector<std::string> positions(node.shape.size(), "0");
  for (std::size_t axis = 0; axis < cell.size(); ++axis) {
    const ir::Index& index = node.indices()[axis];
    const auto& [text, range] = cell[axis];
    const auto [low, high] = index.range(node.shape);
    if (range.low < low) conditions.push_back(fmt::format("{} >= {}", text, low));
    if (range.high > high) conditions.push_back(fmt::format("{} <= {}", text, high));
    const std::optional<std::size_t> along = index.first_axis();
    if (!along) continue;
    const std::int64_t step = index.scales[*along];
    const std::string distance = fmt::format("(u{})({}({}))", addressing_.index_type(),
                                             step < 0 ? "-" : "", plus(text, -index.offset));
    if (std::abs(step) > 1 && !(is_in_step && axis + 1 == cell.size()))
      conditions.push_back(fmt::format("{} % {} == 0", distance, std::abs(step)));
    positions[*along] = fmt::format("{} / {}", distance, std::abs(step));
  }
  open_if(conditions);
  code_.line("{} = {};", addressing_.element(buffer_of(slice), node.shape, positions), value);
  code_.close();
}

std::vector<std::string> KernelWriter::is_listed_row(const ir::Node& node, const Site& site) const {
  const Shape& starts = graph_[node.operands[0]].shape;
  std::vector<std::string> conditions;
  for (std::size_t axis = 0; axis + 1 < starts.size(); ++axis) {
    if (starts[axis] < domain_[axis])
      conditions.push_back(fmt::format("{} < {}", site.axes[axis].text, starts[axis]));
  }
  return conditions;
}

}  // namespace pinion::opencl
