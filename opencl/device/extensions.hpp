// Works out which OpenCL extensions a plan or a switch needs.
#pragma once

#include <optional>
#include <pinion/devices.hpp>

#include "optimizer/kernel/kernel_circuit.hpp"

namespace pinion::opencl {

/// Describes the first needed extension that the device lacks, if any, such as "lacks cl_khr_fp64,
/// which the precision f64 needs".
std::optional<std::string> missing_extension(const DeviceInfo& device, const Config& config,
                                             const optimizer::KernelCircuit& circuit);

/// Returns the pragmas that the `enable-` switches put before user kernels.
std::string extension_pragmas(const Config& config);

}  // namespace pinion::opencl
