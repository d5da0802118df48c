// The members of `GpuWriter` for reductions, pools, slices and point lists.
#include <algorithm>
#include <numeric>
#include <set>

#include "opencl/generator/gpu_writer.hpp"

namespace pinion::opencl {

using ir::NodeId;
using ir::Op;
using optimizer::Stage;

ir::NodeIds GpuWriter::reductions() const {
  ir::NodeIds all = kernel_.outputs;
  std::erase_if(all, [&](NodeId id) { return graph_[id].op != Op::reduce; });
  return all;
}

std::int64_t GpuWriter::reductions_at_once() const {
  const std::int64_t fitting = target_.local_bytes / 4 / (items_ * target_.real_bytes());
  return std::clamp<std::int64_t>(std::ssize(reductions()), 1, std::max<std::int64_t>(fitting, 1));
}

std::int64_t GpuWriter::branch_count() const {
  return std::int64_t{1} << std::bit_width(static_cast<std::uint64_t>(items_)) / 2;
}

void GpuWriter::declare_reduction_memory() {
  if (items_ == 1 || reductions().empty()) return;
  declare_local("leaves", reductions_at_once() * items_);
  declare_local("branches", reductions_at_once() * branch_count());
}

/// A reduction has one total. A pool has one for each column of patches that a work-item holds.
optimizer::WindowCell GpuWriter::total_of(NodeId sink, const Row& row) const {
  return {sink, 0, graph_[sink].op == Op::pool ? optimizer::with_rows(row.cell, 0) : Shape{}};
}

void GpuWriter::declare_totals() {
  Shape vectors = tile_.cells;
  vectors.back() = 1;
  for (NodeId id : kernel_.outputs) {
    if (!graph_[id].is_sink() || graph_[id].picks_cells()) continue;
    for (const Shape& cell : positions_in(vectors)) {
      const auto [total, is_new] = totals_.try_emplace(total_of(id, {cell, {}, {}}));
      if (is_new) total->second = code_.variable(dialect_.real(), "total", identity_of(id));
    }
  }
}

void GpuWriter::combine_row(NodeId sink, const Stage& stage, const Row& row, const Term& value) {
  const Term total{totals_.at(total_of(sink, row))};
  const Site site = site_of(stage, row);
  const Term of_row =
      combine_lanes(combiner_of(sink), expressions_.as_vector(within_row(sink, value, site)));
  if (graph_[sink].op == Op::reduce)
    return accumulate(sink, total,
                      expressions_.choose({row.is_owned}, of_row, {identity_of(sink)}));

  // Tiles begin and end with a patch, so the totals of halo rows are never stored.
  accumulate(sink, total, of_row);
  const std::string is_last =
      domain_.size() == 1 ? "1"
                          : code_.let("bool", "ends_patch", ends_patch(sink, layer_of(stage, row)));
  std::vector<std::string> conditions = is_owned(stage, row);
  conditions.insert(conditions.begin(), is_last);
  open_if(conditions);
  store_pooled(sink, site, total.text);
  code_.close();
  code_.line("if ({}) {} = {};", is_last, total.text, identity_of(sink));
}

std::string GpuWriter::combine_run(Op combiner, const std::string& array, const std::string& start,
                                   std::int64_t count, std::int64_t stride) {
  std::string run = code_.variable(dialect_.real(), "run", fmt::format("{}[{}]", array, start));
  code_.line("#pragma unroll");
  code_.open(fmt::format("for (int k = 1; k < {}; ++k)", count));
  const Term next{fmt::format("{}[{} + k * {}]", array, start, stride)};
  code_.line("{} = {};", run, expressions_.apply(combiner, {{run}, next}).text);
  code_.close();
  return run;
}

/// Several reductions share their barriers, and different work-items finish each.
void GpuWriter::finish_reductions() {
  const ir::NodeIds all = reductions();
  const auto total = [&](NodeId id) { return totals_.at({id, 0, {}}); };
  if (items_ == 1) {
    for (NodeId id : all) store_partial(id, total(id));
    return;
  }
  const std::int64_t branches = branch_count();
  for (std::int64_t first = 0; first < std::ssize(all); first += reductions_at_once()) {
    const std::int64_t count = std::min(reductions_at_once(), std::ssize(all) - first);
    code_.line("");
    for (std::int64_t k = 0; k < count; ++k)
      code_.line("leaves[{}] = {};", plus("item", k * items_), total(all[first + k]));
    code_.line("barrier(CLK_LOCAL_MEM_FENCE);");
    for (std::int64_t k = 0; k < count; ++k) {
      code_.open(fmt::format("if (item / {} == {})", branches, k % (items_ / branches)));
      const std::string branch = fmt::format("item % {}", branches);
      code_.line("branches[{}] = {};", plus(branch, k * branches),
                 combine_run(combiner_of(all[first + k]), "leaves", plus(branch, k * items_),
                             items_ / branches, branches));
      code_.close();
    }
    code_.line("barrier(CLK_LOCAL_MEM_FENCE);");
    for (std::int64_t k = 0; k < count; ++k) {
      code_.open(fmt::format("if (item == {})", k * branches % items_));
      store_partial(all[first + k], combine_run(combiner_of(all[first + k]), "branches",
                                                fmt::to_string(k * branches), branches, 1));
      code_.close();
    }
  }
}

void GpuWriter::declare_point_bits() {
  const std::int64_t rows = pipeline_.halo[0].high + 1;
  if (rows > 64) return;
  for (NodeId id = 0; id < graph_.size(); ++id) {
    if (!std::holds_alternative<ir::Points>(graph_[id].payload) ||
        !list_users_.try_emplace(graph_[id].operands[0], id).second)
      continue;
    for (const Row& row : rows_)
      point_bits_[{graph_[id].operands[0], 0, row.cell}] =
          code_.variable(rows > 32 ? "ulong" : "uint", "has_points", "0");
  }
}

std::map<std::string, std::string> GpuWriter::test_for_points(const std::string& layer) {
  std::map<std::string, std::string> tests;
  for (const auto& [starts, user] : list_users_) {
    for (const Row& row : rows_) {
      const Site site = site_in_layer(row, plus(layer, pipeline_.halo[0].high));
      const auto [first, end] = expressions_.points_at(graph_[user], site);
      const std::string earlier = code_.let(dialect_.real(), "start", first);
      tests[point_bits_.at({starts, 0, row.cell})] =
          fmt::format("({} != {})", earlier, code_.let(dialect_.real(), "start", end));
    }
  }
  return tests;
}

std::string GpuWriter::may_pick(NodeId sink, const Row& row) const {
  const ir::Node& node = graph_[sink];
  const std::int64_t lead = tile_.streams ? pipeline_.halo[0].high : 0;
  if (node.op == Op::read_points) {
    const auto bits = point_bits_.find({node.operands[0], 0, row.cell});
    return bits == point_bits_.end()
               ? "1"
               : fmt::format("({} & {}ul)", bits->second, ~std::uint64_t{0} >> (63 - lead));
  }
  std::vector<std::string> conditions;
  for (std::size_t axis = 0; axis < domain_.size(); ++axis) {
    const auto [low, high] = node.indices()[axis].range(node.shape);
    const bool is_streamed = axis < first_patch_axis();
    const std::int64_t ahead =
        is_streamed ? lead : (axis + 1 == domain_.size() ? dialect_.lanes - 1 : 0);
    conditions.push_back(fmt::format("{0} >= {1} && {0} <= {2}",
                                     is_streamed ? "layer" : row.site.axes[axis].text, low - ahead,
                                     high));
  }
  return fmt::format("({})", fmt::join(conditions, " && "));
}

/// One test after all stages guards all picks, since few rows have any.
void GpuWriter::write_picks() {
  for (const Row& row : rows_) {
    std::set<std::string> tests;
    for (NodeId id : kernel_.outputs) {
      if (graph_[id].picks_cells()) tests.insert(may_pick(id, row));
    }
    if (tests.empty()) return;
    open_if({row.is_owned, fmt::format("({})", fmt::join(tests, " || "))});
    for (std::size_t number = 0; number < pipeline_.stages.size(); ++number) {
      const Stage& stage = pipeline_.stages[number];
      for (NodeId id : stage.sinks) {
        const ir::Node& node = graph_[id];
        if (!node.picks_cells()) continue;
        open_if(is_owned(stage, row));
        Site site = row.site.as_owned();
        if (tile_.streams)
          site.axes[0] = {addressing_.name("i", layer_of(stage, row)), {0, domain_[0] - 1}};
        const std::string vector =
            read_window(number, {node.operands.back(), Shape(domain_.size())}, row.cell);
        node.op == Op::slice ? write_slice(id, site, vector) : write_points(id, site, vector);
        code_.close();
      }
    }
    code_.close();
  }
}

void GpuWriter::write_slice(NodeId slice, const Site& site, const std::string& vector) {
  const ir::Index& along = graph_[slice].indices().back();
  const std::int64_t step = along.first_axis() ? along.scales[*along.first_axis()] : dialect_.lanes;
  // The site is aligned, so some lanes can never be in step with the slice.
  const std::int64_t period = std::gcd(step, dialect_.lanes);
  for (std::int64_t lane = floor_mod(along.offset, period); lane < dialect_.lanes; lane += period) {
    std::vector<Position> cell = site.axes;
    cell.back() = addressing_.lane_position(site, lane);
    store_sliced(slice, cell, period == std::abs(step), dialect_.lane(vector, lane));
  }
}

void GpuWriter::write_points(NodeId sink, const Site& site, const std::string& vector) {
  const ir::Node& node = graph_[sink];
  open_if(is_listed_row(node, site));
  const std::string point = expressions_.open_loop(expressions_.points_at(node, site));
  code_.line("const int lane = (int){} - (int){};", expressions_.element(node.operands[1], {point}),
             site.axes.back().text);
  for (std::int64_t lane = 0; lane < dialect_.lanes; ++lane)
    code_.line("if (lane == {}) {}[{}] = {};", lane, buffer_of(sink), point,
               dialect_.lane(vector, lane));
  code_.close();
  code_.close();
}

}  // namespace pinion::opencl
