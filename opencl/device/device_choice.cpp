#include "opencl/device/device_choice.hpp"

#include <algorithm>
#include <thread>

#include "core/support/files.hpp"
#include "core/support/messages.hpp"

namespace pinion::opencl {
namespace {

std::string listing(const std::vector<Device>& devices,
                    std::string_view title = "the devices are") {
  std::string text(devices.empty()
                       ? "there is no OpenCL device; install a driver, such as pocl-opencl-icd"
                       : std::string(title) + ':');
  for (const Device& device : devices) {
    const DeviceInfo& info = device.info;
    text += fmt::format("\n  {}: {} ({}), on the platform {} of {}", info.number, info.name,
                        to_string(info.kind), info.platform, info.platform_vendor);
  }
  return text;
}

template <class... Arguments>
[[noreturn]] void refuse(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
  const std::string advice = DeviceManager::driver_advice();
  reject("{}{}{}", fmt::format(format, std::forward<Arguments>(arguments)...),
         advice.empty() ? "" : "\n", advice);
}

DeviceConfig read_config(const std::filesystem::path& path, const Log& log) {
  if (path.empty()) return {};
  const std::string text = read_text_file(path);
  DeviceConfig config = with_context(path.string(), [&] { return DeviceConfig(text); });
  for (const std::string& warning : config.warnings()) log.warn(path.string() + ": " + warning);
  return config;
}

void keep_platforms(DeviceSelection& selection, const std::string& filter) {
  std::erase_if(selection.chosen, [&](const Device& device) {
    const std::string names = lowercase(device.info.platform + '\n' + device.info.platform_vendor);
    return names.find(lowercase(filter)) == std::string::npos;
  });
  if (selection.chosen.empty())
    refuse("no OpenCL platform matches '{}'; {}", filter, listing(selection.all));
}

void keep_configured(DeviceSelection& selection, const std::filesystem::path& path) {
  std::vector<Device> kept;
  for (Device device : selection.chosen) {
    auto settings = selection.config.settings_for(device.info, infos_of(selection.all));
    if (!settings) continue;
    device.settings = std::move(*settings);
    kept.push_back(std::move(device));
  }
  if (kept.empty()) refuse("{} selects no device; {}", path.string(), listing(selection.chosen));
  selection.chosen = std::move(kept);
}

void keep_numbered(DeviceSelection& selection, const std::vector<unsigned>& numbers) {
  std::vector<Device> kept;
  for (const unsigned number : numbers) {
    const auto found = std::ranges::find(selection.chosen, number,
                                         [](const Device& device) { return device.info.number; });
    if (found != selection.chosen.end()) {
      kept.push_back(*found);
    } else if (number < selection.all.size()) {
      refuse("device {} is left out by platform-filter or device-config; {}", number,
             listing(selection.chosen, "they leave"));
    } else {
      refuse("there is no device {}; {}", number, listing(selection.all));
    }
  }
  selection.chosen = std::move(kept);
}

bool is_on_host(ExecutionMode mode) { return mode >= ExecutionMode::threads; }

}  // namespace

DeviceSelection select_devices(const Config& config, const Log& log) {
  DeviceSelection selection{read_config(config.device_config, log), find_devices(log), {}};
  selection.chosen = selection.all;
  if (!config.platform_filter.empty()) keep_platforms(selection, config.platform_filter);
  if (!config.device_config.empty()) keep_configured(selection, config.device_config);
  if (!config.devices.empty() && config.devices != std::vector{all_devices})
    keep_numbered(selection, config.devices);
  if (selection.config.is_verbose() || log.explains(Topic::opencl_devices))
    log.print(listing(selection.chosen, "the switches leave"));
  return selection;
}

unsigned DeviceCandidate::host_threads() const {
  return mode == ExecutionMode::threads ? std::max(std::thread::hardware_concurrency(), 1U) : 1;
}

std::string DeviceCandidate::name() const {
  if (device) return device->info.name;
  return fmt::format("the host's interpreter ({})", counted(host_threads(), "thread"));
}

std::vector<DeviceCandidate> find_device_candidates(const Config& config, const Log& log) {
  const std::vector<ExecutionMode>& modes = config.execution_mode;
  if (modes.empty()) reject("execution-mode is empty; choose from gpu, acc, cpu, threads, seq");
  const bool is_narrowed = !config.devices.empty() || !config.workers.empty() ||
                           !config.platform_filter.empty() || !config.device_config.empty();
  if (is_on_host(modes[0])) {
    read_config(config.device_config, log);
    if (is_narrowed)
      log.warn(fmt::format(
          "the execution mode {} uses no device, so devices, workers, platform-filter and "
          "device-config are ignored",
          to_string(modes[0])));
    return {{modes[0], std::nullopt}};
  }

  std::vector<Device> devices = select_devices(config, log).chosen;

  std::ranges::stable_sort(devices, std::greater(),
                           [](const Device& device) { return device.info.compute_units; });
  std::vector<DeviceCandidate> candidates;
  for (const ExecutionMode mode : modes) {
    if (std::ranges::count(candidates, mode, &DeviceCandidate::mode) > 0) continue;
    if (is_on_host(mode) && !is_narrowed) candidates.push_back({mode, std::nullopt});
    if (is_on_host(mode)) break;
    for (const Device& device : devices) {
      if (device.info.kind == mode) candidates.push_back({mode, device});
    }
  }
  if (candidates.empty()) {
    refuse("no device suits the execution mode '{}'; {}", config.get("execution-mode"),
           listing(devices, is_narrowed ? "the switches leave" : "the devices are"));
  }
  return candidates;
}

}  // namespace pinion::opencl
