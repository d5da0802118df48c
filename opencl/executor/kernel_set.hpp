#pragma once

#include "allocation/span.hpp"
#include "opencl/queue/launcher.hpp"
#include "opencl/routines/gatherer.hpp"
#include "optimizer/kernel/kernel_circuit.hpp"

namespace pinion::opencl {

/// The kernels and routines of a plan, each built when a phase first needs it.
class KernelSet {
 public:
  KernelSet(const optimizer::KernelCircuit& circuit, const BuildContext& build_context);

  /// Builds a phase's kernels and routines. It blocks, and may run while other phases are in use.
  void prepare(const optimizer::Phase& phase, SpanTimer& timer);
  void prepare_gatherer() { gatherer_.emplace(build_context_); }

  Launcher& launcher(const optimizer::Task& task) const { return *launchers_[task.subject]; }
  Routine& routine(const optimizer::Task& task) const { return *routines_[task.subject]; }

  Gatherer& gatherer() { return *gatherer_; }

 private:
  void build(const std::vector<std::uint32_t>& numbers, const std::string& configured_as,
             SpanTimer& timer);
  /// Warms a kernel up. Returns false if its group is too large, and then gives it a smaller tile.
  bool try_kernel(std::uint32_t number, const cl::Program& program);
  const optimizer::Kernel& kernel(std::uint32_t number) const {
    return retiled_.contains(number) ? retiled_.at(number) : circuit_.kernels[number];
  }

  const optimizer::KernelCircuit& circuit_;
  BuildContext build_context_;
  cl::Buffer placeholder_;
  std::optional<Gatherer> gatherer_;
  /// The kernels that have a smaller tile than the plan gave them.
  std::map<std::uint32_t, optimizer::Kernel> retiled_;
  /// These vectors never change size, so `prepare` can fill entries while batches use others.
  std::vector<std::unique_ptr<Launcher>> launchers_{circuit_.kernels.size()};
  std::vector<std::unique_ptr<Routine>> routines_{circuit_.calls.size()};
};

}  // namespace pinion::opencl
