#include "apps/cli/run_options.hpp"

#include <algorithm>

#include "apps/cli/output_options.hpp"
#include "core/support/messages.hpp"

namespace pinion::cli {

std::vector<Option> sensor_options() {
  return {{"sensor", Option::repeated, "NAME=SOURCE",
           "Feeds a sensor one frame for each time, from a video, a sequence of images, an array "
           "with a leading time axis, a CSV file, or - (standard input: little-endian float32, or "
           "RGB bytes for colour). A file with a time coordinate is interpolated at the model's "
           "clock. May be repeated."},
          {"hold", Option::repeated, "NAME",
           "Holds each frame of such a sensor until the next, instead of interpolating."}};
}

std::vector<RunOptions::Source> parse_sources(const CommandLine& line) {
  std::vector<RunOptions::Source> sources;
  for (const std::string& text : line.repeated("sensor")) {
    auto [name, path] = split_assignment(text, "--sensor NAME=SOURCE");
    sources.push_back({std::move(name), std::move(path)});
  }
  for (const std::string& name : line.repeated("hold")) {
    const auto source = std::ranges::find(sources, name, &RunOptions::Source::sensor);
    if (source == sources.end()) reject("--hold {0} needs --sensor {0}=SOURCE", name);
    source->is_held = true;
  }
  return sources;
}

Option until_option() {
  return {"until", Option::single, "PROBE[@K]",
          "Stops early when a 0-D probe is not zero at one of the times 0, K, 2K... Without K or "
          "--every, at any time."};
}

std::optional<Recording> parse_until(const CommandLine& line) {
  const std::optional<std::string> text = line.single("until");
  if (!text) return std::nullopt;
  auto [field, every] = parse_field_and_interval(*text, line);
  return Recording{std::move(field), every.value_or(1)};
}

std::vector<Option> checkpoint_options() {
  return {
      {"checkpoint", Option::single, "FILE",
       "Writes a checkpoint at the end, and on SIGINT or SIGTERM."},
      {"checkpoint-every", Option::single, "K", "Also at times K, 2K..."},
      {"resume", Option::single, "FILE", "Starts from a checkpoint. --set overrides its params."}};
}

std::map<std::string, std::string> flag_names() {
  return {{"steps", "--steps"},
          {"until", "--until"},
          {"check_finite", "--check-finite"},
          {"sources", "--sensor"},
          {"checkpoint", "--checkpoint"},
          {"resume", "--resume"},
          {"end_time", "--end-time"},
          {"every_time", "--every-time"}};
}

RunOptions initial_run_options(const CommandLine& line) {
  return {.checkpoint = {.path = line.single("checkpoint")}, .option_names = flag_names()};
}

void add_shared_options(const CommandLine& line, const Circuit& circuit, RunOptions& options) {
  options.checkpoint.every = line.count("checkpoint-every", 1);
  if (options.checkpoint.every && !options.checkpoint.path)
    reject("--checkpoint-every needs --checkpoint FILE");
  options.sources = parse_sources(line);
  for (const std::string& text : line.repeated("load"))
    options.loaded.push_back(split_assignment(text, "--load STATE=FILE").second);
  options.resume.path = line.single("resume");
  const std::vector<FieldInfo> fields = circuit.fields();
  for (const std::string& text : line.repeated("set")) {
    const std::string name = split_assignment(text, "--set NAME=VALUE").first;
    const auto field = std::ranges::find(fields, name, &FieldInfo::name);
    if (field != fields.end() && field->role == FieldRole::param)
      options.resume.model_params.push_back(name);
  }
  for (const std::string& text : line.repeated("sweep"))
    options.resume.model_params.push_back(text.substr(0, text.find('=')));
}

}  // namespace pinion::cli
