#include "opencl/device/extensions.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "core/fields/encoding.hpp"

namespace pinion::opencl {
namespace {

constexpr const char* doubles = "cl_khr_fp64";
constexpr const char* byte_writes = "cl_khr_byte_addressable_store";

struct Extension {
  const char* name;
  const char* switch_name;

  bool is_asked_for(const Config& config) const { return config.get(switch_name) == "true"; }
};

constexpr std::array<Extension, 8> extensions{{
    {doubles, "enable-doubles"},
    {"cl_khr_global_int32_base_atomics", "enable-atomic32"},
    {"cl_khr_global_int32_extended_atomics", "enable-atomic32"},
    {"cl_khr_local_int32_base_atomics", "enable-atomic32"},
    {"cl_khr_local_int32_extended_atomics", "enable-atomic32"},
    {"cl_khr_int64_base_atomics", "enable-atomic64"},
    {"cl_khr_int64_extended_atomics", "enable-atomic64"},
    {byte_writes, "enable-byte-writes"},
}};

/// Returns whether the source enables an extension unconditionally. Source that also names the
/// extension elsewhere is assumed to test for it.
bool requires_extension(const std::string& source, const std::string& extension) {
  const std::size_t first = source.find(extension);
  return first != std::string::npos && first == source.rfind(extension) &&
         source.substr(0, first).ends_with("OPENCL EXTENSION ");
}

/// Maps each required extension to the first thing that requires it.
std::map<std::string, std::string> required_extensions(const Config& config,
                                                       const optimizer::KernelCircuit& circuit) {
  std::map<std::string, std::string> required;
  if (circuit.target.precision == Precision::f64) required.emplace(doubles, "the precision f64");
  for (const optimizer::Channel& channel : circuit.channels) {
    if (channel.encoding == Encoding::f64) required.emplace(doubles, "the encoding f64");
    if (is_bytes(channel.encoding) && !channel.is_inbound)
      required.emplace(byte_writes, "an output in bytes");
  }
  for (const Extension& extension : extensions) {
    if (extension.is_asked_for(config)) required.emplace(extension.name, extension.switch_name);
    for (const optimizer::CallSite& site : circuit.calls) {
      if (site.call.user_kernel() == nullptr) continue;
      for (const GpuKernel& variant : site.call.user_kernel()->variants) {
        if (requires_extension(variant.source, extension.name))
          required.emplace(extension.name, variant.file_name);
      }
    }
  }
  return required;
}

}  // namespace

std::optional<std::string> missing_extension(const DeviceInfo& device, const Config& config,
                                             const optimizer::KernelCircuit& circuit) {
  for (const auto& [extension, user] : required_extensions(config, circuit)) {
    if (std::ranges::count(device.extensions, extension) == 0)
      return fmt::format("lacks {}, which {} needs", extension, user);
  }
  return std::nullopt;
}

std::string extension_pragmas(const Config& config) {
  std::string text;
  for (const Extension& extension : extensions) {
    if (extension.is_asked_for(config))
      text += fmt::format("#pragma OPENCL EXTENSION {} : enable\n", extension.name);
  }
  return text;
}

}  // namespace pinion::opencl
