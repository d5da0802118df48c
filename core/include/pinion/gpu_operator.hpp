// A user's own OpenCL C in a circuit. docs/user-kernels.md describes what a kernel sees.
#pragma once

#include <pinion/circuit.hpp>
#include <string>
#include <vector>

namespace pinion {

/// One way to compute an operator. The kernel takes a `global const real*` for each input, and then
/// a `global real*` for each output. Each is the C array [tensor axes..., field axes...].
struct GpuKernel {
  std::string source{};
  /// The name of the kernel function.
  std::string entry{};
  /// In OpenCL's order. Without it, there is a work-item for each point of the first output, and
  /// dimension 0 runs along its rows.
  Shape global_size{};
  /// Without it, the driver chooses.
  Shape local_size{};
  /// What build errors call the source.
  std::string file_name = "kernel.cl";

  bool operator==(const GpuKernel&) const = default;
};

/// A pure function of fields that runs on the device.
class GpuOperator {
 public:
  /// The variants must all give the same answer. The fastest is kept.
  GpuOperator(std::string name, std::vector<FieldType> outputs, std::vector<GpuKernel> variants);

  /// Adds it to the circuit of the inputs, and returns its outputs.
  std::vector<Field> apply(const std::vector<Field>& inputs) const;
  /// The same for an operator with one output.
  template <class... Fields>
  Field operator()(const Fields&... inputs) const {
    return apply_for_one({inputs...});
  }

 private:
  Field apply_for_one(const std::vector<Field>& inputs) const;

  std::string name_;
  std::vector<FieldType> outputs_;
  std::vector<GpuKernel> variants_;
};

}  // namespace pinion
