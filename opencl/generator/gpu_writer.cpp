// The GPU schedule. A work-item holds a patch of cells, and its windows, in registers. The cells on
// a patch's rim reach the neighbours through shuffles or local memory.
#include <algorithm>
#include <utility>

#include "opencl/generator/kernel_writer.hpp"
#include "optimizer/tiling/exchange.hpp"

namespace pinion::opencl {
namespace {

using ir::NodeId;
using ir::Op;
using optimizer::Location;
using optimizer::Stage;
using optimizer::Tap;
using optimizer::WindowCell;

class GpuWriter final : public KernelWriter {
 public:
  using KernelWriter::KernelWriter;

 private:
  /// One vector of the patch.
  struct Row {
    Shape cell;
    Site site;
    /// When it is among the tile's own cells.
    std::string is_owned;
  };

  void declare_local_memory() override {
    if (exchange_.slots > 0)
      code_.line("local {} shared[{}];", dialect_.real(), 2 * exchange_.slots * items_);
    if (items_ > 1 && std::ranges::any_of(kernel_.outputs,
                                          [&](NodeId id) { return graph_[id].op == Op::reduce; })) {
      code_.line("local {} leaves[{}], branches[{}];", dialect_.real(), items_, branch_count());
    }
  }

  void write_tile() override {
    code_.line("const int item = get_local_id(0);");
    accumulators_ = declare_accumulators("total");
    for (std::size_t axis = 0; axis < domain_.size(); ++axis) {
      if (!has_parts(axis)) continue;
      code_.open(fmt::format("for (int part{0} = 0; part{0} < {1}; part{0} += {2})", axis,
                             tile_.owned[axis], held(axis)));
    }
    locate_rows();
    if (exchange_.slots > 0) code_.line("int bank = 0;");
    if (tile_.streams) {
      stream();
    } else {
      for (std::size_t stage = 0; stage < pipeline_.stages.size(); ++stage) write_stage(stage);
    }
    for (std::size_t axis = 0; axis < domain_.size(); ++axis) {
      if (has_parts(axis)) code_.close();
    }
    for (const auto& [reduction, total] : accumulators_) finish_reduction(reduction, total);
  }

  /// The cells that the work-items hold at once along an axis.
  std::int64_t held(std::size_t axis) const { return tile_.items[axis] * tile_.cells[axis]; }
  /// Whether the group goes through its tile in parts. A reduction's tile cannot shrink with a
  /// group.
  bool has_parts(std::size_t axis) const {
    return !tile_.streams && held(axis) < tile_.owned[axis];
  }

  std::size_t first_patch_axis() const { return tile_.streams ? 1 : 0; }

  void locate_rows() {
    const std::size_t last = domain_.size() - 1;
    for (std::size_t axis = first_patch_axis(); axis <= last; ++axis) {
      code_.line("const int item{} = item / {} % {};", axis, item_stride(axis), tile_.items[axis]);
      code_.line("const {} at{} = {} + item{} * {};", addressing_.index_type(), axis,
                 has_parts(axis) ? fmt::format("{} + part{}", begin(axis), axis)
                                 : plus(begin(axis), -tile_.before[axis]),
                 axis, tile_.cells[axis]);
    }
    Shape vectors = tile_.cells;
    vectors.back() = 1;
    for (const Shape& cell : positions_in(vectors)) {
      Site site{std::vector<Position>(domain_.size()), last, domain_.back(), general_lanes()};
      std::vector<std::string> bounds;
      for (std::size_t axis = first_patch_axis(); axis <= last; ++axis) {
        const std::string at = plus(fmt::format("at{}", axis), cell[axis]);
        site.axes[axis] = bring_inside(axis, at);
        if (tile_.before[axis] > 0) bounds.push_back(fmt::format("{} >= {}", at, begin(axis)));
        bounds.push_back(fmt::format("{} < {}", at, end(axis)));
      }
      rows_.push_back(
          {cell, site, code_.let("bool", "owned", fmt::to_string(fmt::join(bounds, " && ")))});
    }
  }

  /// The place in the field of a held cell, which may lie in the halo or past the last tile.
  Position bring_inside(std::size_t axis, const std::string& at) {
    const std::int64_t extent = domain_[axis];
    const Position raw{at,
                       {-tile_.before[axis],
                        extent + std::max(held(axis), has_parts(axis) ? tile_.owned[axis] : 0)}};
    if (axis + 1 < domain_.size() || general_lanes() == Site::scattered)
      return addressing_.bring_inside(raw, extent, pipeline_.wraps[axis]);
    const std::int64_t last_vector = round_up(extent, dialect_.lanes) - dialect_.lanes;
    const bool wraps = pipeline_.wraps[axis];
    return {addressing_.bring_inside(raw, wraps ? extent : last_vector + 1, wraps).text,
            {0, last_vector}};
  }

  std::int64_t item_stride(std::size_t axis) const {
    return element_count(
        Shape(tile_.items.begin() + static_cast<std::ptrdiff_t>(axis) + 1, tile_.items.end()));
  }

  /// A row's site, in the streamed layer at `at`.
  Site site_in_layer(const Row& row, const std::string& at) {
    Site site = row.site;
    const std::int64_t overrun = tile_.owned[0] + warm_up_rows() + max_unrolled + prefetch_distance;
    site.axes[0] = addressing_.bring_inside({at, {-warm_up_rows(), domain_[0] + overrun}},
                                            domain_[0], pipeline_.wraps[0]);
    return site;
  }

  void stream() {
    // Unrolling by a window's depth turns the copies that age it into mere renaming.
    std::int64_t unrolled = 2;
    for (const auto& [id, window] : pipeline_.windows) {
      unrolled = std::clamp(window.rows, unrolled, max_unrolled);
      for (std::int64_t age = 1; age < window.rows; ++age) {
        for (const Row& row : rows_) {
          variables_[{id, age, row.cell}] = code_.variable(
              dialect_.vector(), fmt::format("{}_age{}", expressions_.hint_for(id), age), "0");
        }
      }
    }
    const std::string first_row = plus("begin0", -warm_up_rows());
    for_each_input(first_row, [&](const WindowCell& key, const Site& site) {
      fetched_early_[key] =
          code_.variable(dialect_.vector(), expressions_.hint_for(key.source) + "_ahead",
                         expressions_.as_vector(expressions_.fetch(key.source, site)));
    });

    code_.line("#pragma unroll {}", unrolled);
    code_.open(fmt::format("for (int turn = 0; turn < {}; ++turn)",
                           round_up(tile_.owned[0] + warm_up_rows(), unrolled)));
    code_.line("const {} layer = {} + turn;", addressing_.index_type(), first_row);
    fetch_ahead();
    for (std::size_t stage = 0; stage < pipeline_.stages.size(); ++stage) write_stage(stage);
    age_windows();
    code_.close();
  }

  /// Inputs are read a turn early, which hides the latency of the cache. Where the device can, they
  /// are brought into the cache earlier still, which costs no registers.
  void fetch_ahead() {
    for_each_input("layer + 1", [&](const WindowCell& key, const Site& site) {
      const std::string value = expressions_.as_vector(expressions_.fetch(key.source, site));
      fetched_[key] = code_.variable("const " + dialect_.vector(),
                                     expressions_.hint_for(key.source), fetched_early_[key]);
      code_.line("{} = {};", fetched_early_[key], value);
    });
    if (!tile_.prefetches) return;
    for_each_input(plus("layer", prefetch_distance), [&](const WindowCell& key, const Site& site) {
      code_.line(
          "into_cache({});",
          addressing_.pointer(buffers_[graph_[key.source].as<ir::Input>().slot], domain_, site));
    });
  }

  /// Visits each row of each input, at its site for the turn in which the owned layer is `layer`.
  void for_each_input(const std::string& layer,
                      const std::function<void(const WindowCell&, const Site&)>& visit) {
    for (const Stage& stage : pipeline_.stages) {
      for (NodeId id : stage.nodes) {
        if (graph_[id].op != Op::input) continue;
        for (const Row& row : rows_)
          visit({id, 0, row.cell}, site_in_layer(row, plus(layer, stage.lead())));
      }
    }
  }

  void age_windows() {
    code_.line("");
    for (const auto& [id, window] : pipeline_.windows) {
      for (std::int64_t age = window.rows - 1; age > 0; --age) {
        for (const Row& row : rows_)
          code_.line("{} = {};", variables_.at({id, age, row.cell}),
                     variables_.at({id, age - 1, row.cell}));
      }
    }
  }

  void write_stage(std::size_t number) {
    const Stage& stage = pipeline_.stages[number];
    comment_on(number);
    const auto barrier_group =
        std::ranges::find(exchange_.barrier_groups, number, &optimizer::BarrierGroup::first_stage);
    if (barrier_group != exchange_.barrier_groups.end()) write_to_local_memory(*barrier_group);

    const std::string layer = tile_.streams ? plus("layer", stage.lead()) : "";
    for (const Row& row : rows_) {
      const Site site = tile_.streams ? site_in_layer(row, layer) : row.site;
      const ReadWindow window = [&](const Tap& tap) { return read_window(number, tap, row.cell); };
      Terms terms;
      for (NodeId id : stage.nodes) {
        if (const auto early = fetched_.find({id, 0, row.cell}); early != fetched_.end())
          terms[id] = {early->second, true};
      }
      expressions_.write(stage.nodes, site, window, terms);
      for (NodeId id : stage.results) {
        if (!pipeline_.windows.contains(id)) continue;
        variables_[{id, 0, row.cell}] =
            code_.variable("const " + dialect_.vector(), expressions_.hint_for(id) + "_age0",
                           expressions_.as_vector(terms.at(id)));
      }
      std::vector conditions{row.is_owned};
      if (tile_.streams) conditions.push_back(fmt::format("{0} >= begin0 && {0} < end0", layer));
      pending_.emplace_back([=, this, &stage] { store_outputs(stage, site, terms, conditions); });
      for (const auto& [reduction, total] : accumulators_) {
        const Term value = expressions_.term_of(graph_[reduction].operands[0], site, window, terms);
        const Term nothing{dialect_.literal(ir::identity_of(combiner_of(reduction)))};
        accumulate(reduction, total, expressions_.choose({row.is_owned}, value, nothing), site);
      }
    }
    // With the stores last, the loads of all rows are in flight together.
    for (const auto& store : std::exchange(pending_, {})) store();
  }

  std::string cell_variable(WindowCell window_cell) const {
    const std::int64_t lane = std::exchange(window_cell.cell.back(), 0);
    return dialect_.lane(variables_.at(window_cell), lane);
  }

  void write_to_local_memory(const optimizer::BarrierGroup& barrier_group) {
    barrier_group_ = &barrier_group;
    code_.line("bank ^= {};", exchange_.slots * items_);
    bank_ = code_.variable("local " + dialect_.real() + "* const", "bank", "shared + bank");
    for (std::int64_t slot = 0; slot < std::ssize(barrier_group.window_cells); ++slot) {
      code_.line("{}[{}] = {};", bank_, plus("item", slot * items_),
                 cell_variable(barrier_group.window_cells[slot]));
    }
    code_.line("barrier(CLK_LOCAL_MEM_FENCE);");
  }

  /// The number of the work-item at a distance. On each axis, work-items form a ring.
  std::string neighbour(const Shape& distance) {
    std::vector<std::string> parts;
    for (std::size_t axis = first_patch_axis(); axis < distance.size(); ++axis) {
      const std::int64_t count = tile_.items[axis];
      parts.push_back(fmt::format("(item{} + {}) % {} * {}", axis, floor_mod(distance[axis], count),
                                  count, item_stride(axis)));
    }
    return code_.let("int", "neighbour", fmt::to_string(fmt::join(parts, " + ")));
  }

  std::string read_window(std::size_t stage, const Tap& tap, Shape cell) {
    const Location first = locate(pipeline_, tile_, stage, tap, cell);
    if (first.route == Location::own && tap.offset.back() == 0)
      return variables_.at(first.window_cell);
    std::vector<std::string> lanes;
    for (; cell.back() < dialect_.lanes; ++cell.back()) {
      const auto [window_cell, distance, route] = locate(pipeline_, tile_, stage, tap, cell);
      std::string value = cell_variable(window_cell);
      if (route == Location::shuffle) {
        value = fmt::format("from_item_{}({}, {})", dialect_.real(), value, neighbour(distance));
      } else if (route == Location::local_memory) {
        const std::int64_t slot = std::ranges::find(barrier_group_->window_cells, window_cell) -
                                  barrier_group_->window_cells.begin();
        value = fmt::format("{}[{}]", bank_, plus(neighbour(distance), slot * items_));
      }
      lanes.push_back(route == Location::own ? value : code_.let(dialect_.real(), "rim", value));
    }
    return code_.let(dialect_.vector(), expressions_.hint_for(tap.source), dialect_.pack(lanes));
  }

  /// About the square root of the group's size, which is a power of two.
  std::int64_t branch_count() const {
    return std::int64_t{1} << std::bit_width(static_cast<std::uint64_t>(items_)) / 2;
  }

  /// The combination of `count` values in local memory, `stride` apart.
  std::string combine_run(Op combiner, const std::string& array, const std::string& start,
                          std::int64_t count, std::int64_t stride) {
    std::string run = code_.variable(dialect_.real(), "run", fmt::format("{}[{}]", array, start));
    code_.open(fmt::format("for (int k = 1; k < {}; ++k)", count));
    const Term next{fmt::format("{}[{} + k * {}]", array, start, stride)};
    code_.line("{} = {};", run, expressions_.apply(combiner, {{run}, next}).text);
    code_.close();
    return run;
  }

  void finish_reduction(NodeId reduction, const std::string& total) {
    const Op combiner = combiner_of(reduction);
    const std::int64_t branches = branch_count();
    code_.line("");
    if (items_ == 1) return store_partial(reduction, combine_lanes(combiner, total).text);
    code_.line("leaves[item] = {};", combine_lanes(combiner, total).text);
    code_.line("barrier(CLK_LOCAL_MEM_FENCE);");
    code_.open(fmt::format("if (item < {})", branches));
    code_.line("branches[item] = {};",
               combine_run(combiner, "leaves", "item", items_ / branches, branches));
    code_.close();
    code_.line("barrier(CLK_LOCAL_MEM_FENCE);");
    code_.open("if (item == 0)");
    store_partial(reduction, combine_run(combiner, "branches", "0", branches, 1));
    code_.close();
  }

  static constexpr std::int64_t max_unrolled = 3;
  static constexpr std::int64_t prefetch_distance = 3;

  const std::int64_t items_ = element_count(tile_.items);
  const optimizer::Exchange exchange_ =
      plan_exchange(pipeline_, find_neighbour_reads(pipeline_, tile_), tile_, target_);
  std::vector<Row> rows_;
  // These map a node, an age and the first cell of a row to a variable.
  std::map<WindowCell, std::string> variables_;
  std::map<WindowCell, std::string> fetched_early_;
  std::map<WindowCell, std::string> fetched_;
  std::map<NodeId, std::string> accumulators_;
  std::vector<std::function<void()>> pending_;
  /// The latest barrier group, and where it lies in local memory.
  const optimizer::BarrierGroup* barrier_group_ = nullptr;
  std::string bank_;
};

}  // namespace

std::string write_gpu_kernel(const optimizer::Kernel& kernel, const optimizer::Target& target) {
  return GpuWriter(kernel, target).write();
}

}  // namespace pinion::opencl
