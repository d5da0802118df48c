#pragma once

#include "opencl/generator/expressions.hpp"

namespace pinion::opencl {

/// Writes the parts of a kernel's source that both schedules have: its signature, the bounds of its
/// tile, its prologue and its stores.
///
/// After the buffers, every kernel takes the time and a range of its first axis. Work-groups are
/// numbered along one dimension, with the last axis fastest.
class KernelWriter {
 public:
  KernelWriter(const optimizer::Kernel& kernel, const optimizer::Target& target);
  virtual ~KernelWriter() = default;
  KernelWriter(const KernelWriter&) = delete;
  KernelWriter& operator=(const KernelWriter&) = delete;

  std::string write();

 protected:
  virtual void declare_local_memory() = 0;
  /// Writes the stages, for a domain that has axes.
  virtual void write_tile() = 0;

  /// These name the variables for the tile's first cell on an axis, and for the one past its last.
  static std::string begin(std::size_t axis) { return fmt::format("begin{}", axis); }
  static std::string end(std::size_t axis) { return fmt::format("end{}", axis); }
  /// How many rows a streaming tile computes before its first owned one is ready.
  std::int64_t warm_up_rows() const { return pipeline_.halo[0].high - pipeline_.halo[0].low; }
  /// Returns a layout of lanes that is valid for every vector of a row, those at its ends included.
  Site::Lanes general_lanes() const;

  void comment_on(std::size_t stage);
  /// Stores the outputs among a stage's results, if all of `conditions` hold.
  void store_outputs(const optimizer::Stage& stage, const Site& site, const Terms& terms,
                     const std::vector<std::string>& conditions);

  ir::Op combiner_of(ir::NodeId reduction) const {
    return graph_[reduction].as<ir::Reduce>().combiner;
  }
  /// Declares for each reduction a variable that starts at its identity, and returns their names.
  std::map<ir::NodeId, std::string> declare_accumulators(const std::string& hint);
  /// Adds a reduction's operand to an accumulator, leaving out lanes past the end of the row.
  void accumulate(ir::NodeId reduction, const std::string& accumulator, Term value,
                  const Site& site);
  /// Combines a vector's lanes as a tree.
  Term combine_lanes(ir::Op combiner, const std::string& vector);
  void store_partial(ir::NodeId reduction, const std::string& value);

  const optimizer::Kernel& kernel_;
  const ir::Graph& graph_;
  const Shape& domain_;
  const optimizer::Tile& tile_;
  const optimizer::Target& target_;
  const optimizer::Pipeline pipeline_;
  const Dialect dialect_;
  Code code_;
  std::vector<std::string> buffers_;
  Addressing addressing_;
  Expressions expressions_;

 private:
  void write_signature();
  void locate_tile();
  const std::string& buffer_of(ir::NodeId output) const;
};

std::string write_gpu_kernel(const optimizer::Kernel& kernel, const optimizer::Target& target);
std::string write_cpu_kernel(const optimizer::Kernel& kernel, const optimizer::Target& target);

}  // namespace pinion::opencl
