#include "opencl/generator/gpu_writer.hpp"

#include <algorithm>
#include <ranges>
#include <utility>

#include "optimizer/tiling/gpu_tiles.hpp"

namespace pinion::opencl {

using ir::NodeId;
using optimizer::Location;
using optimizer::Stage;
using optimizer::Tap;

void GpuWriter::declare_local_memory() {
  if (exchange_.slots > 0) declare_local("shared", 2 * exchange_.slots * items_);
  declare_reduction_memory();
}

void GpuWriter::write_tile() {
  declare_totals();
  for (std::size_t axis = 0; axis < domain_.size(); ++axis) {
    if (!has_parts(axis)) continue;
    code_.open(fmt::format("for (int part{0} = 0; part{0} < {1}; part{0} += {2})", axis,
                           tile_.owned[axis], held(axis)));
  }
  const bool has_interior = work_.has_interior_code(domain_, target_) && pipeline_.windows.empty();
  if (has_interior) {
    open_if(is_interior());
    write_patches(true);
    code_.otherwise();
  }
  write_patches(false);
  if (has_interior) code_.close();
  for (std::size_t axis = 0; axis < domain_.size(); ++axis) {
    if (has_parts(axis)) code_.close();
  }
  finish_reductions();
  // Where branches lead from a barrier straight to a kernel's end, PoCL sends all work-items the
  // way of the first.
  if (target_.is_cpu() && has_local_memory()) code_.line("barrier(CLK_LOCAL_MEM_FENCE);");
}

void GpuWriter::write_patches(bool is_interior) {
  locate_rows(is_interior);
  if (exchange_.slots > 0) code_.line("int bank = 0;");
  if (tile_.streams) return stream();
  if (tile_.prefetches) prefetch_rows();
  write_stages();
}

ir::Interval GpuWriter::interior(std::size_t axis) const {
  return {-work_.reach(axis).low, domain_[axis] - 1 - work_.reach(axis).high};
}

std::vector<std::string> GpuWriter::is_interior() const {
  std::vector<std::string> conditions;
  for (std::size_t axis = 0; axis + 1 < domain_.size(); ++axis)
    conditions.push_back(fmt::format("{0} >= {1} && {0} <= {2}", begin(axis), interior(axis).low,
                                     interior(axis).high + 1 - held(axis)));
  return conditions;
}

/// The compiler cannot start the loads of a row before the divisions of the row before it, so this
/// starts bringing them into the cache.
void GpuWriter::prefetch_rows() {
  for (const Row& row : rows_ | std::views::drop(1)) {
    for (const auto& [input, offsets] : work_.nearby_reads) {
      const std::uint32_t slot = graph_[input].as<ir::Input>().slot;
      if (kernel_.plane_shape(slot) != domain_) continue;
      Site site = row.site;
      const auto [text, range] = site.axes[0];
      const std::int64_t ahead = offsets.rbegin()->at(0);
      site.axes[0] = addressing_.bring_inside(
          {plus(text, ahead), {range.low + ahead, range.high + ahead}}, domain_[0], false);
      code_.line("into_cache({});", addressing_.pointer(buffers_[slot], domain_, site));
    }
  }
}

std::int64_t GpuWriter::item_stride(std::size_t axis) const {
  return element_count(
      Shape(tile_.items.begin() + static_cast<std::ptrdiff_t>(axis) + 1, tile_.items.end()));
}

void GpuWriter::locate_rows(bool is_interior) {
  rows_.clear();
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
      site.axes[axis] = is_interior && axis < last
                            ? Position{addressing_.name("i", at), interior(axis)}
                            : bring_inside(axis, at);
      if (tile_.before[axis] > 0) bounds.push_back(fmt::format("{} >= {}", at, begin(axis)));
      bounds.push_back(fmt::format("{} < {}", at, end(axis)));
    }
    rows_.push_back(
        {cell, site, code_.let("bool", "owned", fmt::to_string(fmt::join(bounds, " && ")))});
  }
}

Position GpuWriter::bring_inside(std::size_t axis, const std::string& at) {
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

Site GpuWriter::site_in_layer(const Row& row, const std::string& at) {
  Site site = row.site;
  const std::int64_t overrun =
      tile_.owned[0] + warm_up_rows() + optimizer::max_unrolled_rows + prefetch_distance;
  site.axes[0] = addressing_.bring_inside({at, {-warm_up_rows(), domain_[0] + overrun}}, domain_[0],
                                          pipeline_.wraps[0]);
  return site;
}

std::string GpuWriter::layer_of(const Stage& stage, const Row& row) const {
  return tile_.streams ? plus("layer", stage.lead()) : plus("at0", row.cell[0]);
}

Site GpuWriter::site_of(const Stage& stage, const Row& row) {
  Site site = tile_.streams ? site_in_layer(row, layer_of(stage, row)) : row.site;
  for (const auto& [key, bits] : point_bits_) {
    if (key.cell == row.cell)
      site.may_have_points[key.source] =
          fmt::format("{} >> {} & 1", bits, pipeline_.halo[0].high - stage.lead());
  }
  return site;
}

std::vector<std::string> GpuWriter::is_owned(const Stage& stage, const Row& row) const {
  std::vector conditions{row.is_owned};
  if (tile_.streams)
    conditions.push_back(fmt::format("{0} >= begin0 && {0} < end0", layer_of(stage, row)));
  return conditions;
}

void GpuWriter::stream() {
  for (const auto& [id, window] : pipeline_.windows) {
    for (std::int64_t age = 1; age < window.rows; ++age) {
      for (const Row& row : rows_) {
        variables_[{id, age, row.cell}] = code_.variable(
            dialect_.vector(), fmt::format("{}_age{}", expressions_.hint_for(id), age), "0");
      }
    }
  }
  const std::string first_row = plus("begin0", -warm_up_rows());
  for_each_fetch(first_row, [&](const WindowCell& key, const Site& site) {
    fetched_early_[key] = code_.variable(expressions_.dialect_of(key.source).vector(),
                                         expressions_.hint_for(key.source) + "_ahead",
                                         expressions_.fetch_elements(key.source, site));
  });
  declare_point_bits();
  for (const auto& [bits, test] : test_for_points(first_row)) code_.line("{} = {};", bits, test);

  code_.line("#pragma unroll {}", tile_.unrolled);
  code_.open(fmt::format("for (int turn = 0; turn < {}; ++turn)",
                         round_up(tile_.owned[0] + warm_up_rows(), tile_.unrolled)));
  code_.line("const {} layer = {} + turn;", addressing_.index_type(), first_row);
  fetch_ahead();
  const std::map<std::string, std::string> point_tests = test_for_points("layer + 1");
  write_stages();
  age_windows();
  for (const auto& [bits, test] : point_tests) code_.line("{0} = {0} << 1 | {1};", bits, test);
  code_.close();
}

/// Inputs are read a turn early, which hides the latency of the cache. Where the device can, they
/// are brought into the cache earlier still, which costs no registers.
void GpuWriter::fetch_ahead() {
  for_each_fetch("layer + 1", [&](const WindowCell& key, const Site& site) {
    const std::string value = expressions_.fetch_elements(key.source, site);
    fetched_[key] = code_.variable("const " + expressions_.dialect_of(key.source).vector(),
                                   expressions_.hint_for(key.source), fetched_early_[key]);
    code_.line("{} = {};", fetched_early_[key], value);
  });
  if (!tile_.prefetches) return;
  for_each_fetch(plus("layer", prefetch_distance), [&](const WindowCell& key, const Site& site) {
    const auto* input = std::get_if<ir::Input>(&graph_[key.source].payload);
    if (input != nullptr)
      code_.line("into_cache({});", addressing_.pointer(buffers_[input->slot],
                                                        kernel_.plane_shape(input->slot), site));
  });
}

void GpuWriter::for_each_fetch(const std::string& layer,
                               const std::function<void(const WindowCell&, const Site&)>& visit) {
  for (const Stage& stage : pipeline_.stages) {
    for (NodeId id : stage.nodes) {
      if (!pipeline_.is_fetched(graph_, graph_[id])) continue;
      for (const Row& row : rows_)
        visit({id, 0, row.cell}, site_in_layer(row, plus(layer, stage.lead())));
    }
  }
}

void GpuWriter::age_windows() {
  code_.line("");
  for (const auto& [id, window] : pipeline_.windows) {
    for (std::int64_t age = window.rows - 1; age > 0; --age) {
      for (const Row& row : rows_)
        code_.line("{} = {};", variables_.at({id, age, row.cell}),
                   variables_.at({id, age - 1, row.cell}));
    }
  }
}

void GpuWriter::write_stages() {
  for (std::size_t stage = 0; stage < pipeline_.stages.size(); ++stage) write_stage(stage);
  write_picks();
}

void GpuWriter::write_stage(std::size_t number) {
  const Stage& stage = pipeline_.stages[number];
  comment_on(number);
  const auto barrier_group =
      std::ranges::find(exchange_.barrier_groups, number, &optimizer::BarrierGroup::first_stage);
  if (barrier_group != exchange_.barrier_groups.end()) write_to_local_memory(*barrier_group);

  std::vector<std::function<void()>> stores;
  for (const Row& row : rows_) {
    const Site site = site_of(stage, row);
    const ReadWindow window = [&](const Tap& tap) { return read_window(number, tap, row.cell); };
    Terms terms;
    for (NodeId id : stage.nodes) {
      if (const auto early = fetched_.find({id, 0, row.cell}); early != fetched_.end())
        terms[id] = expressions_.decode_fetched(id, early->second);
    }
    expressions_.write(stage.nodes, site, window, terms);
    for (NodeId id : stage.results) {
      if (!pipeline_.windows.contains(id)) continue;
      variables_[{id, 0, row.cell}] =
          code_.variable("const " + dialect_.vector(), expressions_.hint_for(id) + "_age0",
                         expressions_.as_vector(terms.at(id)));
    }
    stores.emplace_back(
        [=, this, &stage, &row] { store_outputs(stage, site, terms, is_owned(stage, row)); });
    for (NodeId id : stage.sinks) {
      if (!graph_[id].picks_cells())
        combine_row(id, stage, row,
                    expressions_.term_of(graph_[id].operands[0], site, window, terms));
    }
  }
  // With the stores last, the loads of all rows are in flight together.
  for (const auto& store : stores) store();
}

std::string GpuWriter::cell_variable(WindowCell window_cell) const {
  const std::int64_t lane = std::exchange(window_cell.cell.back(), 0);
  return dialect_.lane(variables_.at(window_cell), lane);
}

void GpuWriter::write_to_local_memory(const optimizer::BarrierGroup& barrier_group) {
  barrier_group_ = &barrier_group;
  code_.line("bank ^= {};", exchange_.slots * items_);
  bank_ = code_.variable("local " + dialect_.real() + "* const", "bank", "shared + bank");
  for (std::int64_t slot = 0; slot < std::ssize(barrier_group.window_cells); ++slot) {
    code_.line("{}[{}] = {};", bank_, plus("item", slot * items_),
               cell_variable(barrier_group.window_cells[slot]));
  }
  code_.line("barrier(CLK_LOCAL_MEM_FENCE);");
}

std::string GpuWriter::neighbour(const Shape& distance) {
  std::vector<std::string> parts;
  for (std::size_t axis = first_patch_axis(); axis < distance.size(); ++axis) {
    const std::int64_t count = tile_.items[axis];
    parts.push_back(fmt::format("(item{} + {}) % {} * {}", axis, floor_mod(distance[axis], count),
                                count, item_stride(axis)));
  }
  return code_.let("int", "neighbour", fmt::to_string(fmt::join(parts, " + ")));
}

std::string GpuWriter::read_window(std::size_t stage, const Tap& tap, Shape cell) {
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

KernelSource write_gpu_kernel(const optimizer::Kernel& kernel, const optimizer::Target& target,
                              KernelForm form) {
  return GpuWriter(kernel, target, form).write();
}

}  // namespace pinion::opencl
