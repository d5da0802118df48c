#pragma once

#include "opencl/generator/expressions.hpp"

namespace pinion::opencl {

/// How a kernel is written: to be launched, or as a function that a resident kernel calls for each
/// tile. Such a function also takes its `group`, its `item`, and a pointer to local memory.
/// A GPU inlines a `function`, but keeps one copy of a `shared_function`.
enum class KernelForm : std::uint8_t { launched, function, shared_function };

struct KernelSource {
  std::string text;
  /// The reals of local memory that it uses.
  std::int64_t local_reals = 0;
};

/// Writes the parts of a kernel's source that both schedules have: its signature, the bounds of its
/// tile, its prologue and its stores.
///
/// After the buffers, every kernel takes the time and a range of its first axis. Work-groups are
/// numbered along one dimension, with the last axis fastest.
class KernelWriter {
 public:
  KernelWriter(const optimizer::Kernel& kernel, const optimizer::Target& target, KernelForm form);
  virtual ~KernelWriter() = default;
  KernelWriter(const KernelWriter&) = delete;
  KernelWriter& operator=(const KernelWriter&) = delete;

  KernelSource write();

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

  /// Declares an array of reals in local memory.
  void declare_local(const std::string& name, std::int64_t count);
  bool has_local_memory() const { return local_reals_ > 0; }
  void comment_on(std::size_t stage);
  /// Stores the outputs among a stage's results, if all of `conditions` hold.
  void store_outputs(const optimizer::Stage& stage, const Site& site, const Terms& terms,
                     const std::vector<std::string>& conditions);

  /// Opens a block that runs if all of `conditions` hold.
  void open_if(const std::vector<std::string>& conditions);

  /// Returns the combiner of a reduction or a pool.
  ir::Op combiner_of(ir::NodeId sink) const;
  std::string identity_of(ir::NodeId sink) const {
    return dialect_.literal(ir::identity_of(combiner_of(sink)));
  }
  /// Returns a sink's operand, with the identity in the lanes past the end of the row.
  Term within_row(ir::NodeId sink, const Term& value, const Site& site);
  void accumulate(ir::NodeId sink, const Term& accumulator, const Term& value);
  /// Combines a vector's lanes as a tree.
  Term combine_lanes(ir::Op combiner, const std::string& vector);
  void store_partial(ir::NodeId reduction, const std::string& value);
  /// Returns the condition that a position on the first axis is the last of a pool's patch.
  std::string ends_patch(ir::NodeId pool, const std::string& row) const;
  /// Stores the value of the patch in which a site lies.
  void store_pooled(ir::NodeId pool, const Site& site, const std::string& value);

  /// Stores one cell of a slice's operand, if the slice has it. `cell` has a position for each
  /// axis. With `is_in_step`, the last position is known to be a whole number of steps from the
  /// slice's.
  void store_sliced(ir::NodeId slice, const std::vector<Position>& cell, bool is_in_step,
                    const std::string& value);
  /// Returns the conditions that a site's row is one of the grid to which a point list belongs.
  std::vector<std::string> is_listed_row(const ir::Node& node, const Site& site) const;
  const std::string& buffer_of(ir::NodeId output) const { return buffers_[argument_of(output)]; }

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
  /// A program can have a kernel both by itself and in a resident kernel, so the two names differ.
  std::string own_function_name() const;
  void name_buffers();
  void write_signature(KernelForm form);
  void write_wrapper();
  void locate_tile();
  std::size_t argument_of(ir::NodeId output) const;

  /// Whether the kernel only calls a function. PoCL compiles a kernel three times, but that only
  /// once.
  bool is_wrapped_;
  KernelForm form_;
  std::int64_t local_reals_ = 0;
};

KernelSource write_gpu_kernel(const optimizer::Kernel& kernel, const optimizer::Target& target,
                              KernelForm form);
KernelSource write_cpu_kernel(const optimizer::Kernel& kernel, const optimizer::Target& target,
                              KernelForm form);

inline KernelSource write_kernel(const optimizer::Kernel& kernel, const optimizer::Target& target,
                                 KernelForm form) {
  const bool is_gpu = target.schedule_kind == optimizer::ScheduleKind::gpu;
  return (is_gpu ? write_gpu_kernel : write_cpu_kernel)(kernel, target, form);
}

}  // namespace pinion::opencl
