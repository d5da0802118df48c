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

/// Source that also names an extension elsewhere is taken to test for it.
bool insists_on(const std::string& source, const std::string& extension) {
  const std::size_t first = source.find(extension);
  return first != std::string::npos && first == source.rfind(extension) &&
         source.substr(0, first).ends_with("OPENCL EXTENSION ");
}

/// By extension, the first thing that needs it.
std::map<std::string, std::string> needs_of(const Config& config,
                                            const optimizer::KernelCircuit& circuit) {
  std::map<std::string, std::string> needs;
  if (circuit.target.precision == Precision::f64) needs.emplace(doubles, "the precision f64");
  for (const optimizer::Channel& channel : circuit.channels) {
    if (channel.encoding == Encoding::f64) needs.emplace(doubles, "the encoding f64");
    if (is_bytes(channel.encoding) && !channel.is_inbound)
      needs.emplace(byte_writes, "an output in bytes");
  }
  for (const Extension& extension : extensions) {
    if (extension.is_asked_for(config)) needs.emplace(extension.name, extension.switch_name);
    for (const optimizer::CallSite& site : circuit.calls) {
      if (site.call.user_kernel() == nullptr) continue;
      for (const GpuKernel& variant : site.call.user_kernel()->variants) {
        if (insists_on(variant.source, extension.name))
          needs.emplace(extension.name, variant.file_name);
      }
    }
  }
  return needs;
}

}  // namespace

std::optional<std::string> missing_extension(const DeviceInfo& device, const Config& config,
                                             const optimizer::KernelCircuit& circuit) {
  for (const auto& [extension, user] : needs_of(config, circuit)) {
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
