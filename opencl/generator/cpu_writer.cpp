// The CPU schedule. One work-item has a whole tile. Each stage is a vector loop along a row, and
// windows are arrays that stay in the cache.
#include <algorithm>

#include "opencl/generator/kernel_writer.hpp"
#include "optimizer/kernel/stencil.hpp"
#include "optimizer/tiling/cpu_tiles.hpp"

namespace pinion::opencl {
namespace {

using ir::NodeId;
using ir::Op;
using optimizer::Stage;
using optimizer::Tap;

/// The cells at which a stage meets no border, as a range on each axis.
class Interior {
 public:
  Interior(const optimizer::Kernel& kernel, const optimizer::Pipeline& pipeline, const Stage& stage)
      : domain_(kernel.domain) {
    const ir::Graph& graph = kernel.graph;
    for (std::int64_t extent : domain_) box_.push_back({0, extent - 1});
    ir::NodeIds nodes = stage.nodes;
    for (NodeId id : stage.nodes) {
      if (graph[id].op == Op::fold)
        std::ranges::copy(fold_body(graph, graph[id]), std::back_inserter(nodes));
    }
    for (NodeId id : nodes) {
      const ir::Node& node = graph[id];
      const bool is_on_chip = pipeline.is_on_chip(graph, node);
      ir::Indices indices(node.any_indices().begin(), node.any_indices().end());
      if (node.gathers() && !is_on_chip) limit_to_plane(indices, kernel, graph[node.operands[0]]);
      for (const ir::Index& index : indices) {
        // Which row of a buffer to read is settled once, outside the loop along the row.
        const bool is_free = is_on_chip
                                 ? optimizer::edge_cases(index).empty()
                                 : node.op == Op::load && index.scales[domain_.size() - 1] == 0;
        if (!is_free) keep_inside(index, node.shape);
      }
    }
  }

  const ir::Interval& operator[](std::size_t axis) const { return box_[axis]; }
  bool is_whole(std::size_t axis) const {
    return box_[axis].low == 0 && box_[axis].high == domain_[axis] - 1;
  }

 private:
  static void limit_to_plane(ir::Indices& indices, const optimizer::Kernel& kernel,
                             const ir::Node& input) {
    const Shape& plane = kernel.plane_shape(input.as<ir::Input>().slot);
    if (plane == input.shape) return;
    for (std::size_t axis = 0; axis < plane.size(); ++axis) indices[axis].extent = plane[axis];
  }

  void keep_inside(const ir::Index& index, const Shape& reader) {
    for (std::size_t axis = 0; axis < domain_.size(); ++axis) {
      const std::int64_t scale = index.scales[axis];
      if (scale <= 0 || index.divisor != 1) continue;
      ir::Index rest = index;
      rest.scales[axis] = 0;
      const ir::Interval added = rest.range(reader);
      const ir::Interval narrower{
          std::max(box_[axis].low, ceil_div(-added.low, scale)),
          std::min(box_[axis].high, floor_div(index.extent - 1 - added.high, scale))};
      if (2 * (narrower.high - narrower.low) >= domain_[axis]) box_[axis] = narrower;
    }
  }

  const Shape& domain_;
  std::vector<ir::Interval> box_;
};

class CpuWriter final : public KernelWriter {
 public:
  using KernelWriter::KernelWriter;

 private:
  std::size_t last_axis() const { return domain_.size() - 1; }
  std::int64_t rows_of(NodeId id) const {
    return tile_.streams ? pipeline_.windows.at(id).rows : 1;
  }

  void declare_local_memory() override {
    for (const auto& [id, window] : pipeline_.windows) {
      arrays_[id] = code_.fresh_name(expressions_.hint_for(id) + "_window");
      declare_local(arrays_[id], rows_of(id) * element_count(layout_.span));
    }
  }

  void write_tile() override {
    for (const Stage& stage : pipeline_.stages) totals_.merge(declare_totals(stage, "total"));
    if (tile_.streams) {
      code_.open(fmt::format("for (long layer = {}, turn = 0; layer < end0; ++layer, ++turn)",
                             plus("begin0", -warm_up_rows())));
    }
    for (std::size_t stage = 0; stage < pipeline_.stages.size(); ++stage) write_stage(stage);
    if (tile_.streams) code_.close();
    for (const auto& [sink, total] : totals_) {
      if (graph_[sink].op == Op::reduce)
        store_partial(sink, combine_lanes(combiner_of(sink), total).text);
    }
  }

  /// Declares a vector for each reduction and pool of a stage, and returns their names.
  std::map<NodeId, std::string> declare_totals(const Stage& stage, const std::string& hint) {
    std::map<NodeId, std::string> totals;
    for (NodeId id : stage.sinks) {
      if (!graph_[id].picks_cells())
        totals[id] = code_.variable(dialect_.vector(), hint, identity_of(id));
    }
    return totals;
  }

  /// Returns the conditions that the tile owns what a stage is computing, on some axes.
  static std::vector<std::string> is_owned(const Stage& stage, std::size_t first_axis,
                                           std::size_t end_axis) {
    std::vector<std::string> conditions;
    for (std::size_t axis = first_axis; axis < end_axis; ++axis) {
      if (stage.margin[axis].low < 0)
        conditions.push_back(fmt::format("at{} >= {}", axis, begin(axis)));
      if (stage.margin[axis].high > 0)
        conditions.push_back(fmt::format("at{} < {}", axis, end(axis)));
    }
    return conditions;
  }

  /// The first position that a stage computes on an axis, and the one past its last. Only on an
  /// axis that wraps does it go outside the field.
  std::pair<std::string, std::string> bounds(const Stage& stage, std::size_t axis) const {
    const auto [low, high] = stage.margin[axis];
    std::string from =
        plus(begin(axis), axis == last_axis() ? -round_up(-low, dialect_.lanes) : low);
    std::string to = plus(end(axis), high);
    if (!pipeline_.wraps[axis] && low < 0) from = fmt::format("max({}, 0L)", from);
    if (!pipeline_.wraps[axis] && high > 0) to = fmt::format("min({}, {}L)", to, domain_[axis]);
    return {from, to};
  }

  Position bring_inside(const Stage& stage, std::size_t axis) {
    const std::int64_t last = domain_[axis] - 1;
    const std::string at = fmt::format("at{}", axis);
    if (!pipeline_.wraps[axis]) return {at, {0, last}};
    const auto [low, high] = stage.margin[axis];
    return addressing_.bring_inside({at, {-round_up(-low, dialect_.lanes), last + high}},
                                    domain_[axis], true);
  }

  void write_stage(std::size_t number) {
    const Stage& stage = pipeline_.stages[number];
    comment_on(number);
    Site site{.lane_axis = last_axis(), .row_length = domain_.back()};
    code_.open("");
    for (std::size_t axis = 0; axis < last_axis(); ++axis) {
      const auto [from, to] = bounds(stage, axis);
      if (axis == 0) {
        code_.line("const long at0 = {};", plus("layer", stage.lead()));
        code_.open(fmt::format("if (at0 >= {} && at0 < {})", from, to));
      } else {
        code_.open(fmt::format("for (long at{0} = {1}; at{0} < {2}; ++at{0})", axis, from, to));
      }
      site.axes.push_back(bring_inside(stage, axis));
    }
    for (const Tap& tap : stage.taps)
      window_row(tap, tile_.streams ? pipeline_.age(number, tap) : 0);

    for (NodeId id : stage.nodes) {
      if (graph_[id].op != Op::add_points) continue;
      const auto [first, end] = expressions_.points_in_row(graph_[id], site);
      site.may_have_points[graph_[id].operands[0]] =
          code_.let("bool", "has_points", first + " != " + end);
    }
    row_totals_ = declare_totals(stage, "row_total");
    if (!stage.results.empty() || !row_totals_.empty()) write_row(number, site);
    if (!stage.sinks.empty()) finish_row(number, site);
    for (std::size_t axis = 0; axis <= last_axis(); ++axis) code_.close();
  }

  /// Gives each of a stage's sinks what it takes from a row that the tile owns.
  void finish_row(std::size_t number, Site site) {
    const Stage& stage = pipeline_.stages[number];
    open_if(is_owned(stage, 0, last_axis()));
    site.axes.push_back({begin(last_axis()), {0, domain_.back() - 1}});
    for (NodeId id : stage.sinks) {
      const ir::Node& node = graph_[id];
      if (node.picks_cells()) {
        const Tap tap{node.operands.back(), Shape(domain_.size())};
        const std::string row = window_row(tap, tile_.streams ? pipeline_.age(number, tap) : 0);
        node.op == Op::slice ? write_slice(id, site, row) : write_points(id, site, row);
        continue;
      }
      accumulate(id, {totals_.at(id), true}, {row_totals_.at(id), true});
      if (node.op != Op::pool) continue;
      std::vector<std::string> is_last_row;
      for (std::size_t axis = 0; axis < last_axis(); ++axis)
        is_last_row.push_back(axis == 0 ? ends_patch(id, "at0")
                                        : fmt::format("at{} + 1 == {}", axis, end(axis)));
      open_if(is_last_row);
      store_pooled(id, site, combine_lanes(combiner_of(id), totals_.at(id)).text);
      code_.line("{} = {};", totals_.at(id), identity_of(id));
      code_.close();
    }
    code_.close();
  }

  /// Copies a slice's cells from a row of a window.
  void write_slice(NodeId id, Site site, const std::string& row) {
    const ir::Node& node = graph_[id];
    std::vector<std::string> has_row;
    for (std::size_t axis = 0; axis < last_axis(); ++axis) {
      const ir::Interval rows = node.indices()[axis].range(node.shape);
      has_row.push_back(
          fmt::format("{0} >= {1} && {0} <= {2}", site.axes[axis].text, rows.low, rows.high));
      site.axes[axis].range = rows;
    }
    open_if(has_row);
    const ir::Index& along = node.indices().back();
    const ir::Interval columns = along.range(node.shape);
    const std::int64_t step = along.first_axis() ? std::abs(along.scales[*along.first_axis()]) : 1;
    const std::string from = begin(last_axis());
    code_.open(fmt::format(
        "for (long x = {0} + (max({1} - {0}, 0L) + {2}) / {3} * {3}; x < min({4}, {5}L); x += {3})",
        columns.low, from, step - 1, step, end(last_axis()), columns.high + 1));
    site.axes.back() = {"x", columns};
    store_sliced(id, site.axes, true, fmt::format("{}[x - {}]", row, from));
    code_.close();
    code_.close();
  }

  /// Copies the cells of a list's points from a row of a window.
  void write_points(NodeId id, const Site& site, const std::string& row) {
    const ir::Node& node = graph_[id];
    open_if(is_listed_row(node, site));
    const Position last{end(last_axis()) + " - 1", site.axes.back().range};
    const std::string point =
        expressions_.open_loop(expressions_.points_between(node, site, site.axes.back(), last));
    code_.line("const long x = (long){};", expressions_.element(node.operands[1], {point}));
    code_.line("if (x >= {0} && x < {1}) {2}[{3}] = {4}[x - {0}];", begin(last_axis()),
               end(last_axis()), buffer_of(id), point, row);
    code_.close();
    code_.close();
  }

  /// Whether a second copy of a stage would take long to compile, and save little of its time.
  bool is_mostly_arithmetic(const Stage& stage) const {
    const auto is_shifted = [&](NodeId id) {
      return graph_[id].gathers() && graph_[id].indices().back().offset != 0;
    };
    return std::ssize(stage.nodes) >=
           std::max<std::int64_t>(600, 10 * std::ranges::count_if(stage.nodes, is_shifted));
  }

  /// Runs of interior vectors take a loop without border checks. The others go one at a time.
  void write_row(std::size_t number, Site site) {
    const Stage& stage = pipeline_.stages[number];
    const std::int64_t lanes = dialect_.lanes;
    const std::int64_t length = domain_.back();
    const std::string at = fmt::format("at{}", last_axis());
    const auto [from, to] = bounds(stage, last_axis());
    const bool is_aligned = general_lanes() == Site::aligned;

    const Interior interior(kernel_, pipeline_, stage);
    ir::Interval starts{interior[last_axis()].low, interior[last_axis()].high - lanes + 1};
    if (is_aligned) starts = {round_up(starts.low, lanes), floor_div(starts.high, lanes) * lanes};
    Site inner = site;
    inner.axes.push_back({"x", starts});
    inner.lanes = is_aligned ? Site::aligned : Site::adjacent;
    site.axes.push_back({"x", {0, is_aligned ? round_up(length, lanes) - lanes : length - 1}});
    site.lanes = general_lanes();

    std::vector<std::string> is_inner{fmt::format("x >= {} && x <= {}", starts.low, starts.high)};
    for (std::size_t axis = 0; axis < last_axis(); ++axis) {
      if (interior.is_whole(axis)) continue;
      inner.axes[axis].range = interior[axis];
      is_inner.push_back(fmt::format("{0} >= {1} && {0} <= {2}", site.axes[axis].text,
                                     interior[axis].low, interior[axis].high));
    }
    const bool has_edge =
        is_inner.size() > 1 || starts.low > 0 || starts.high < site.axes.back().range.high;
    if (!has_edge || starts.low > starts.high || is_mostly_arithmetic(stage)) {
      code_.open(fmt::format("for (long {0} = {1}; {0} < {2}; {0} += {3})", at, from, to, lanes));
      code_.line("const long x = {};", bring_inside(stage, last_axis()).text);
      write_vector(number, site);
      return code_.close();
    }

    code_.open(fmt::format("for (long {0} = {1}, to = {2}; {0} < to;)", at, from, to));
    code_.line("long x = {};", bring_inside(stage, last_axis()).text);
    code_.open(fmt::format("if ({})", fmt::join(is_inner, " && ")));
    code_.open(fmt::format(
        "for (const long stop = min(to, {0} + {1} - x); {0} < stop; {0} += {2}, x += {2})", at,
        starts.high + 1, lanes));
    write_vector(number, inner);
    code_.close();
    code_.otherwise();
    write_vector(number, site);
    code_.line("{} += {};", at, lanes);
    code_.close();
    code_.close();
  }

  /// A pointer to the row of a window that a tap reads, displaced so that `at` indexes it.
  std::string window_row(const Tap& tap, std::int64_t age) {
    const std::int64_t rows = rows_of(tap.source);
    std::string row =
        rows == 1 ? "0"
                  : fmt::format("(ulong)({}) % {}", plus("turn", floor_mod(-age, rows)), rows);
    for (std::size_t axis = 1; axis < last_axis(); ++axis) {
      row = fmt::format("({}) * {} + {}", row, layout_.span[axis],
                        plus(fmt::format("at{} - {}", axis, begin(axis)),
                             layout_.before[axis] + tap.offset[axis]));
    }
    return code_.let("local " + dialect_.real() + "*", expressions_.hint_for(tap.source) + "_row",
                     fmt::format("{} + ({}) * {} + {}", arrays_.at(tap.source), row,
                                 layout_.span.back(), layout_.before.back()));
  }

  std::string window_vector(const Tap& tap, std::int64_t age) {
    const std::string column =
        plus(fmt::format("at{} - {}", last_axis(), begin(last_axis())), tap.offset.back());
    return dialect_.vector_at("local", fmt::format("{} + ({})", window_row(tap, age), column),
                              false);
  }

  void write_vector(std::size_t number, const Site& site) {
    const Stage& stage = pipeline_.stages[number];
    const ReadWindow window = [&](const Tap& tap) {
      return code_.let(dialect_.vector(), expressions_.hint_for(tap.source),
                       window_vector(tap, tile_.streams ? pipeline_.age(number, tap) : 0));
    };
    Terms terms;
    expressions_.write(stage.nodes, site, window, terms);
    for (NodeId id : stage.results) {
      if (arrays_.contains(id))
        code_.line("{} = {};", window_vector({id, Shape(domain_.size())}, 0),
                   expressions_.as_vector(terms.at(id)));
    }
    store_outputs(stage, site, terms, is_owned(stage, 0, domain_.size()));
    if (row_totals_.empty()) return;
    open_if(is_owned(stage, last_axis(), domain_.size()));
    for (const auto& [sink, total] : row_totals_) {
      const Term value = expressions_.term_of(graph_[sink].operands[0], site, window, terms);
      accumulate(sink, {total, true}, within_row(sink, value, site));
    }
    code_.close();
  }

  const optimizer::WindowLayout layout_ = window_layout(domain_, pipeline_, tile_, target_);
  std::map<NodeId, std::string> arrays_;
  // The accumulators of each reduction and pool, for the tile and for the current row.
  std::map<NodeId, std::string> totals_;
  std::map<NodeId, std::string> row_totals_;
};

}  // namespace

KernelSource write_cpu_kernel(const optimizer::Kernel& kernel, const optimizer::Target& target,
                              KernelForm form) {
  return CpuWriter(kernel, target, form).write();
}

}  // namespace pinion::opencl
