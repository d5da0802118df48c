// Puts a user's own OpenCL C in a circuit. docs/how-to/user-kernels.md describes what a kernel
// sees.
#pragma once

#include <pinion/circuit.hpp>
#include <string>
#include <vector>

namespace pinion {

/// One implementation of a GPU operator. The kernel takes a `global const real*` for each input,
/// and then a `global real*` for each output. Each is the C array [tensor axes..., field axes...].
struct GpuKernel {
  std::string source{};
  /// The name of the kernel function.
  std::string entry{};
  /// The global work size, in OpenCL's order. If it is empty, there is a work-item for each point
  /// of the first output, and dimension 0 runs along that output's rows.
  Shape global_size{};
  /// The work-group size. If it is empty, the driver chooses.
  Shape local_size{};
  /// The name that build errors give to the source.
  std::string file_name = "kernel.cl";

  bool operator==(const GpuKernel&) const = default;
};

/// A pure function of fields that runs on the device.
class GpuOperator {
 public:
  /// All variants must give the same answer. Pinion times them, and keeps the fastest.
  GpuOperator(std::string name, std::vector<FieldType> outputs, std::vector<GpuKernel> variants);

  /// Adds the operator to the circuit of the inputs, and returns its outputs.
  std::vector<Field> apply(const std::vector<Field>& inputs) const;
  /// Applies an operator that has one output, and returns that output.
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
