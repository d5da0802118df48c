#include "apps/serve/metrics.hpp"

#include <pinion/version.hpp>

#include "apps/serve/json.hpp"
#include "apps/serve/response_json.hpp"

namespace pinion::serve {
namespace {

/// Quotes a label's value. Prometheus escapes quotes and backslashes as JSON does, but has no
/// escape for most control characters.
std::string label_value(std::string text) {
  for (char& letter : text) {
    if (static_cast<unsigned char>(letter) < ' ') letter = ' ';
  }
  return json_string(text);
}

}  // namespace

std::string metrics_text(const ServiceStatus& status, const Counters& counters,
                         std::string_view model) {
  std::string text;
  const auto declare = [&](std::string_view name, std::string_view meaning) {
    text += fmt::format("# HELP pinion_{0} {1}\n# TYPE pinion_{0} {2}\n", name, meaning,
                        name.ends_with("_total") ? "counter" : "gauge");
  };
  const auto add = [&](std::string_view name, auto value, std::string_view meaning) {
    declare(name, meaning);
    text += fmt::format("pinion_{} {}\n", name, value);
  };

  const Status& simulation = status.simulation;
  declare("info", "What runs, and where.");
  text += fmt::format("pinion_info{{version=\"{}\",model={},devices={}}} 1\n", version(),
                      label_value(std::string(model)),
                      label_value(fmt::to_string(fmt::join(simulation.devices, "; "))));
  add("time", simulation.time, "Steps since the last reset.");
  add("running", int{simulation.is_running || simulation.is_stepping}, "Whether it is stepping.");
  add("failed", int{!simulation.failure.empty()}, "Whether it has failed, and needs a reset.");
  add("steps_total", simulation.steps, "Steps since the server started.");
  add("step_seconds_total", simulation.stepping_seconds, "Time spent on those steps.");
  add("build_seconds_total", simulation.build_seconds, "Time spent on compiling and tuning.");
  add("device_memory_bytes", simulation.device_bytes, "Planned device memory.");
  add("requests_total", counters.requests.load(), "HTTP requests.");
  declare("errors_total",
          "Requests refused or failed, simulation failures, checkpoints not written.");
  for (const auto& [kind, count] : {std::pair{"request", counters.request_errors.load()},
                                    std::pair{"simulation", status.failures},
                                    std::pair{"checkpoint", counters.checkpoint_errors.load()}})
    text += fmt::format("pinion_errors_total{{kind=\"{}\"}} {}\n", kind, count);
  return text;
}

}  // namespace pinion::serve
