#pragma once

#include "allocation/span.hpp"
#include "opencl/queue/launcher.hpp"
#include "opencl/queue/resident_launcher.hpp"
#include "opencl/routines/gatherer.hpp"
#include "optimizer/kernel/kernel_circuit.hpp"

namespace pinion::opencl {

/// The kernels and routines of a plan, each built when a phase first needs it.
class KernelSet {
 public:
  KernelSet(const allocation::Plan& plan, const BuildContext& build_context);

  /// Builds the kernels and routines of some phases, in as few programs as it can. It blocks, and
  /// may run while other phases are in use.
  void prepare(const std::vector<allocation::PhaseId>& phases, SpanTimer& timer);
  void prepare_gatherer() { gatherer_.emplace(build_context_); }

  Launcher& launcher(const optimizer::Task& task) const { return *launchers_[task.subject]; }
  Routine& routine(const optimizer::Task& task) const { return *routines_[task.subject]; }
  /// Returns the resident kernel that starts with a task, or null if the task is launched by
  /// itself.
  ResidentLauncher* resident(allocation::PhaseId phase, std::size_t task) const {
    return residents_[phase].empty() ? nullptr : residents_[phase][task].get();
  }

  Gatherer& gatherer() { return *gatherer_; }

 private:
  /// What goes into one program.
  struct Contents {
    std::set<std::uint32_t> kernels{};
    /// The phases whose resident kernels it has.
    std::vector<allocation::PhaseId> residents{};
  };

  /// Returns the kernels of a phase that are neither built nor part of a resident kernel that runs.
  std::set<std::uint32_t> missing_kernels(allocation::PhaseId id, bool has_all_residents) const;
  std::string source_of(const Contents& contents) const;
  void build(const Contents& contents, const std::string& configured_as, SpanTimer& timer);
  /// Warms a phase's resident kernels up, and keeps those that the device can run.
  void keep_residents(allocation::PhaseId id, const cl::Program& program);
  /// Warms a resident kernel up. Returns false if the device cannot run it.
  bool try_resident(ResidentLauncher& launcher, const optimizer::ResidentKernel& kernel);
  /// Warms a kernel up. Returns false if its group is too large, and then gives it a smaller tile.
  bool try_kernel(std::uint32_t number, const cl::Program& program);
  const optimizer::Kernel& kernel(std::uint32_t number) const {
    return retiled_.contains(number) ? retiled_.at(number) : circuit_.kernels[number];
  }

  const allocation::Plan& plan_;
  const optimizer::KernelCircuit& circuit_;
  BuildContext build_context_;
  cl::Buffer placeholder_;
  std::optional<Gatherer> gatherer_;
  /// The kernels that have a smaller tile than the plan gave them.
  std::map<std::uint32_t, optimizer::Kernel> retiled_;
  /// These vectors never change size, so `prepare` can fill entries while batches use others.
  std::vector<std::unique_ptr<Launcher>> launchers_{circuit_.kernels.size()};
  std::vector<std::unique_ptr<Routine>> routines_{circuit_.calls.size()};
  /// By phase, and by first task. A phase without resident kernels has no entries.
  std::vector<std::vector<std::unique_ptr<ResidentLauncher>>> residents_{circuit_.phases.size()};
};

}  // namespace pinion::opencl
