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
  Interior(const ir::Graph& graph, const optimizer::Pipeline& pipeline, const Stage& stage,
           const Shape& domain)
      : domain_(domain) {
    for (std::int64_t extent : domain) box_.push_back({0, extent - 1});
    ir::NodeIds nodes = stage.nodes;
    for (NodeId id : stage.nodes) {
      if (graph[id].op == Op::fold)
        std::ranges::copy(fold_body(graph, graph[id]), std::back_inserter(nodes));
    }
    for (NodeId id : nodes) {
      const ir::Node& node = graph[id];
      const bool is_on_chip = pipeline.is_on_chip(graph, node);
      for (const ir::Index& index : node.any_indices()) {
        // Which row of a buffer to read is settled once, outside the loop along the row.
        const bool is_free = is_on_chip
                                 ? optimizer::edge_cases(index).empty()
                                 : node.op == Op::load && index.scales[domain.size() - 1] == 0;
        if (!is_free) keep_inside(index, node.shape);
      }
    }
  }

  const ir::Interval& operator[](std::size_t axis) const { return box_[axis]; }
  bool is_whole(std::size_t axis) const {
    return box_[axis].low == 0 && box_[axis].high == domain_[axis] - 1;
  }

 private:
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
      code_.line("local {} {}[{}] __attribute__((aligned(64)));", dialect_.real(), arrays_[id],
                 rows_of(id) * element_count(layout_.span));
    }
  }

  void write_tile() override {
    totals_ = declare_accumulators("total");
    if (tile_.streams) {
      code_.open(fmt::format("for (long layer = {}, turn = 0; layer < end0; ++layer, ++turn)",
                             plus("begin0", -warm_up_rows())));
    }
    for (std::size_t stage = 0; stage < pipeline_.stages.size(); ++stage) write_stage(stage);
    if (tile_.streams) code_.close();
    for (const auto& [reduction, total] : totals_)
      store_partial(reduction, combine_lanes(combiner_of(reduction), total).text);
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

    row_totals_ = declare_accumulators("row_total");
    write_row(number, site);
    for (const auto& [reduction, total] : totals_) {
      code_.line("{} = {};", total,
                 expressions_
                     .apply(combiner_of(reduction), {{total, true}, {row_totals_[reduction], true}})
                     .text);
    }
    for (std::size_t axis = 0; axis <= last_axis(); ++axis) code_.close();
  }

  /// Runs of interior vectors take a loop without border checks. The others go one at a time.
  void write_row(std::size_t number, Site site) {
    const Stage& stage = pipeline_.stages[number];
    const std::int64_t lanes = dialect_.lanes;
    const std::int64_t length = domain_.back();
    const std::string at = fmt::format("at{}", last_axis());
    const auto [from, to] = bounds(stage, last_axis());
    const bool is_aligned = general_lanes() == Site::aligned;

    const Interior interior(graph_, pipeline_, stage, domain_);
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
    if (!has_edge || starts.low > starts.high) {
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
    std::vector<std::string> is_owned;
    for (std::size_t axis = 0; axis < domain_.size(); ++axis) {
      if (stage.margin[axis].low < 0)
        is_owned.push_back(fmt::format("at{} >= {}", axis, begin(axis)));
      if (stage.margin[axis].high > 0)
        is_owned.push_back(fmt::format("at{} < {}", axis, end(axis)));
    }
    store_outputs(stage, site, terms, is_owned);
    for (const auto& [reduction, total] : row_totals_) {
      accumulate(reduction, total,
                 expressions_.term_of(graph_[reduction].operands[0], site, window, terms), site);
    }
  }

  const optimizer::WindowLayout layout_ = window_layout(domain_, pipeline_, tile_, target_);
  std::map<NodeId, std::string> arrays_;
  // Each reduction's accumulators, for the tile and for the current row.
  std::map<NodeId, std::string> totals_;
  std::map<NodeId, std::string> row_totals_;
};

}  // namespace

std::string write_cpu_kernel(const optimizer::Kernel& kernel, const optimizer::Target& target) {
  return CpuWriter(kernel, target).write();
}

}  // namespace pinion::opencl
