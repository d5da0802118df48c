// The GPU schedule. A work-item holds a patch of cells, and its windows, in registers. The cells on
// a patch's rim reach the neighbours through shuffles or local memory.
#pragma once

#include "opencl/generator/kernel_writer.hpp"
#include "optimizer/tiling/exchange.hpp"

namespace pinion::opencl {

class GpuWriter final : public KernelWriter {
 public:
  using KernelWriter::KernelWriter;

 private:
  using WindowCell = optimizer::WindowCell;

  /// One vector of the patch.
  struct Row {
    Shape cell;
    Site site;
    /// When it is among the tile's own cells.
    std::string is_owned;
  };

  void declare_local_memory() override;
  void write_tile() override;

  /// The cells that the work-items hold at once along an axis.
  std::int64_t held(std::size_t axis) const { return tile_.items[axis] * tile_.cells[axis]; }
  /// Whether the group goes through its tile in parts. A reduction's tile cannot shrink with a
  /// group.
  bool has_parts(std::size_t axis) const {
    return !tile_.streams && held(axis) < tile_.owned[axis];
  }
  std::size_t first_patch_axis() const { return tile_.streams ? 1 : 0; }
  std::int64_t item_stride(std::size_t axis) const;
  void write_patches(bool is_interior);
  /// The positions on an axis from which no nearby read crosses a border.
  ir::Interval interior(std::size_t axis) const;
  /// The conditions that the tile lies in the interior of every axis but the last.
  std::vector<std::string> is_interior() const;
  void prefetch_rows();
  void locate_rows(bool is_interior);
  /// The place in the field of a held cell, which may lie in the halo or past the last tile.
  Position bring_inside(std::size_t axis, const std::string& at);
  /// A row's site, in the streamed layer at `at`.
  Site site_in_layer(const Row& row, const std::string& at);
  /// The position on the first axis at which a stage computes a row, before any wrapping.
  std::string layer_of(const optimizer::Stage& stage, const Row& row) const;
  Site site_of(const optimizer::Stage& stage, const Row& row);
  /// The conditions that the tile owns the vector that a stage is computing for a row.
  std::vector<std::string> is_owned(const optimizer::Stage& stage, const Row& row) const;

  void stream();
  void fetch_ahead();
  /// Visits each row of each fetched node, at its site for the turn whose owned layer is `layer`.
  void for_each_fetch(const std::string& layer,
                      const std::function<void(const WindowCell&, const Site&)>& visit);
  void age_windows();
  void write_stages();
  void write_stage(std::size_t number);

  std::string cell_variable(WindowCell window_cell) const;
  void write_to_local_memory(const optimizer::BarrierGroup& barrier_group);
  /// The number of the work-item at a distance. On each axis, work-items form a ring.
  std::string neighbour(const Shape& distance);
  std::string read_window(std::size_t stage, const optimizer::Tap& tap, Shape cell);

  // The methods from here on are defined in gpu_sinks.cpp.
  void declare_reduction_memory();
  void declare_totals();
  WindowCell total_of(ir::NodeId sink, const Row& row) const;
  /// Adds a row's operand to a reduction or a pool.
  void combine_row(ir::NodeId sink, const optimizer::Stage& stage, const Row& row,
                   const Term& value);
  ir::NodeIds reductions() const;
  std::int64_t reductions_at_once() const;
  /// About the square root of the group's size, which is a power of two.
  std::int64_t branch_count() const;
  /// The combination of `count` values in local memory, `stride` apart.
  std::string combine_run(ir::Op combiner, const std::string& array, const std::string& start,
                          std::int64_t count, std::int64_t stride);
  void finish_reductions();

  /// Declares the bits that say which of the latest rows have points of each list.
  void declare_point_bits();
  /// Returns, for each variable of `point_bits_`, the test for the row that leads at `layer`.
  std::map<std::string, std::string> test_for_points(const std::string& layer);
  void write_picks();
  /// Returns a quick test that is false only if no stage has a cell for a sink in this row.
  std::string may_pick(ir::NodeId sink, const Row& row) const;
  void write_slice(ir::NodeId slice, const Site& site, const std::string& vector);
  void write_points(ir::NodeId sink, const Site& site, const std::string& vector);

  static constexpr std::int64_t prefetch_distance = 3;

  const std::int64_t items_ = element_count(tile_.items);
  const optimizer::Exchange exchange_ =
      plan_exchange(pipeline_, find_neighbour_reads(pipeline_, tile_), tile_, target_);
  const optimizer::CellWork work_ = count_work(kernel_, pipeline_);
  std::vector<Row> rows_;
  // These map a node, an age and the first cell of a row to a variable.
  std::map<WindowCell, std::string> variables_;
  std::map<WindowCell, std::string> fetched_early_;
  std::map<WindowCell, std::string> fetched_;
  std::map<WindowCell, std::string> totals_;
  /// For the `starts` of a point list, a variable whose bit k says whether the row that is k behind
  /// the leading one has points.
  std::map<WindowCell, std::string> point_bits_;
  /// For the `starts` of each point list, a node that uses the list.
  std::map<ir::NodeId, ir::NodeId> list_users_;
  /// The latest barrier group, and where it lies in local memory.
  const optimizer::BarrierGroup* barrier_group_ = nullptr;
  std::string bank_;
};

}  // namespace pinion::opencl
