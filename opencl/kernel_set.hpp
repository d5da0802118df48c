#pragma once

#include "opencl/gatherer.hpp"
#include "opencl/launcher.hpp"
#include "opencl/span.hpp"
#include "optimizer/kernel_circuit.hpp"

namespace pinion::opencl {

/// The kernels and routines of a plan, each built when a phase first needs it.
class KernelSet {
 public:
  KernelSet(const optimizer::KernelCircuit& circuit, const Workshop& workshop);

  /// It blocks, and may overlap the use of other phases.
  void prepare(const optimizer::Phase& phase, Laps& laps);
  void prepare_gatherer() { gatherer_.emplace(workshop_); }

  Launcher& launcher(const optimizer::Task& task) const { return *launchers_[task.subject]; }
  Routine& routine(const optimizer::Task& task) const { return *routines_[task.subject]; }

  Gatherer& gatherer() { return *gatherer_; }

 private:
  void build(const std::vector<std::uint32_t>& numbers, const std::string& configured_as,
             Laps& laps);

  const optimizer::KernelCircuit& circuit_;
  Workshop workshop_;
  cl::Buffer placeholder_;
  std::optional<Gatherer> gatherer_;
  /// These never change size, so `prepare` can fill entries while batches use others.
  std::vector<std::unique_ptr<Launcher>> launchers_{circuit_.kernels.size()};
  std::vector<std::unique_ptr<Routine>> routines_{circuit_.calls.size()};
};

}  // namespace pinion::opencl
