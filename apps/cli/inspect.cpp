// The commands that describe something and run nothing: `check`, `devices`, `ops` and `switches`.
#include <algorithm>
#include <nlohmann/json.hpp>
#include <pinion/pinion.hpp>

#include "apps/cli/commands.hpp"
#include "apps/cli/output_options.hpp"
#include "apps/cli/run_options.hpp"
#include "core/support/files.hpp"
#include "core/support/messages.hpp"

namespace pinion::cli {
namespace {

int check(const CommandLine& line) {
  const Runtime runtime(line.config());
  const Model model = load_model_from_flags(line);
  RunOptions options{.sources = parse_sources(line), .outputs = parse_outputs(line)};
  options.until = parse_until(line);
  options.option_names = flag_names();
  write_stdout(line.is_on("graphviz") ? to_graphviz(runtime.graph(model.circuit))
                                      : Runner::describe(runtime, model.circuit, options));
  return done;
}

int devices(const CommandLine& line) {
  const DeviceManager manager(line.config());
  if (const auto path = line.single("write-config")) write_file(*path, manager.device_config());
  nlohmann::ordered_json all = nlohmann::json::array();
  std::string text;
  for (const DeviceInfo& device : manager.devices()) {
    all.push_back({{"number", device.number},
                   {"kind", to_string(device.kind)},
                   {"name", device.name},
                   {"platform", device.platform},
                   {"platform_vendor", device.platform_vendor},
                   {"driver", device.driver},
                   {"compute_units", device.compute_units},
                   {"memory_bytes", device.memory_bytes},
                   {"has_doubles", device.has_doubles},
                   {"has_out_of_order_queues", device.has_out_of_order_queues},
                   {"extensions", device.extensions}});
    text += fmt::format("{}: {} ({}), {}, {}, {}\n   {}, driver {}\n", device.number, device.name,
                        to_string(device.kind), counted(device.compute_units, "compute unit"),
                        format_bytes(static_cast<double>(device.memory_bytes)),
                        device.has_doubles ? "f32 and f64" : "f32 only", device.platform,
                        device.driver);
  }
  if (all.empty())
    fmt::print(stderr,
               "pinion: there is no OpenCL device; install a driver, such as pocl-opencl-icd\n");
  if (const std::string advice = DeviceManager::driver_advice(); !advice.empty())
    fmt::print(stderr, "pinion: {}\n", advice);
  write_stdout(line.is_on("json")
                   ? all.dump(2, ' ', false, nlohmann::json::error_handler_t::replace) + '\n'
                   : text);
  return done;
}

std::string table_cell(std::string text) {
  for (std::size_t at = text.find('|'); at != std::string::npos; at = text.find('|', at + 2))
    text.insert(at, "\\");
  return text;
}

int ops(const CommandLine& line) {
  const bool is_markdown = line.is_on("markdown");
  Words names;
  std::string text;
  std::string family;
  for (const OperatorInfo& info : operator_reference()) {
    names.push_back(info.name);
    if (!line.operand().empty() && info.name != line.operand()) continue;
    if (info.family != family) {
      family = info.family;
      text += text.empty() ? "" : "\n";
      text += is_markdown ? fmt::format("## {}\n\n| Operator | Result |\n|---|---|\n", family)
                          : family + '\n';
    }
    text += is_markdown ? fmt::format("| `{}` | {} |\n", info.usage, table_cell(info.definition))
                        : fmt::format("  {}\n      {}\n", info.usage, info.definition);
  }
  if (text.empty())
    reject("there is no operator '{}'{}", line.operand(), suggestion(line.operand(), names));
  write_stdout(text);
  return done;
}

int list_switches(const CommandLine& /*line*/) {
  std::string text = "| Switch | Default | Effect |\n|---|---|---|\n";
  for (const SwitchInfo& info : switches()) {
    text += fmt::format("| `--{}{}` | {} | {} |\n", info.name,
                        info.value_form.empty() ? "" : " " + table_cell(info.value_form),
                        Config{}.get(info.name), info.effect);
  }
  write_stdout(text);
  return done;
}

}  // namespace

Command check_command() {
  const Option graphviz{"graphviz", Option::flag, "",
                        "Shows the optimized circuit in the DOT language instead."};
  return {
      "check",
      "MODEL",
      "Shows a model's fields, kernels and memory, and what costs it speed, without running it.",
      join_options(
          {model_options(), sensor_options(), {until_option()}, series_options(), {graphviz}}),
      true,
      check};
}

Command devices_command() {
  return {
      "devices",
      "",
      "Lists the OpenCL devices, by number.",
      {{"json", Option::flag, "", "As JSON."},
       {"write-config", Option::single, "FILE", "Also writes a device config that selects them."}},
      true,
      devices};
}

Command ops_command() {
  return {"ops",
          "[NAME]",
          "Shows the reference of all operators, or of one.",
          {{"markdown", Option::flag, "", "As Markdown tables."}},
          false,
          ops};
}

Command switches_command() {
  return {"switches", "", "Lists the switches, as a Markdown table.", {}, false, list_switches};
}

}  // namespace pinion::cli
