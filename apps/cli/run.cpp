#include <mutex>
#include <nlohmann/json.hpp>
#include <pinion/pinion.hpp>

#include "apps/cli/commands.hpp"
#include "apps/cli/feeds.hpp"
#include "apps/cli/interruption.hpp"
#include "apps/cli/outputs.hpp"
#include "apps/cli/progress.hpp"

#include "core/support/messages.hpp"

namespace pinion::cli {
namespace {

using Json = nlohmann::ordered_json;

/// Steps to the final time, or the end of the sensors, while a subscriber writes what is due.
void take_steps(const Simulation& simulation, Outputs& outputs, const Interruption& interruption,
                std::optional<std::int64_t> steps) {
  ProgressBar bar(steps);
  std::mutex terminal;
  std::exception_ptr write_failure;
  const auto write = [&](const Reply& samples) {
    const std::scoped_lock lock(terminal);
    bar.erase();
    try {
      outputs.take(samples);
    } catch (const std::exception&) {
      write_failure = std::current_exception();
      throw;
    }
  };
  try {
    Subscription subscription;
    if (!outputs.recordings().empty())
      subscription = simulation.subscribe({outputs.recordings(), write, true});
    const double built_before = simulation.status().build_seconds;
    Future<std::int64_t> stepping = simulation.step_async(steps.value_or(std::int64_t{1} << 62));
    while (stepping.wait_for(ProgressBar::interval / 4) != std::future_status::ready) {
      if (interruption.has_happened()) simulation.stop();
      if (!bar.is_due()) continue;
      const Status status = simulation.status();
      const std::scoped_lock lock(terminal);
      bar.draw(status.time, status.build_seconds - built_before);
    }
    stepping.get();
  } catch (const Error&) {
    if (write_failure) std::rethrow_exception(write_failure);
    throw;
  }
}

/// Nested lists, with the shortest digits for the array's precision.
Json to_json(const Array& array, std::size_t axis, std::size_t& position) {
  if (axis == array.shape().size()) {
    if (array.is_complex()) {
      const std::complex<double> z = array.complex_at(position++);
      return fmt::format("{}{:+}j", z.real(), z.imag());
    }
    const double value = array[position++];
    const bool is_short = array.precision() == Precision::f32 && std::isfinite(value);
    return is_short ? Json::parse(fmt::format("{}", static_cast<float>(value))) : Json(value);
  }
  Json items = Json::array();
  while (std::ssize(items) < array.shape()[axis])
    items.push_back(to_json(array, axis + 1, position));
  return items;
}

void write_report(const std::string& path, const Simulation& simulation, const Model& model) {
  const Status status = simulation.status();
  Json report{
      {"version", version()},
      {"steps", status.steps},
      {"device", status.device},
      {"precision", to_string(status.precision)},
      {"build_seconds", status.build_seconds},
      {"us_per_step",
       status.steps == 0 ? 0 : 1e6 * status.stepping_seconds / static_cast<double>(status.steps)},
      {"kernels", status.kernels},
      {"steps_per_launch", status.steps_per_launch},
      {"launches", status.launches},
      {"device_bytes", status.device_bytes},
      {"consts", Json::object()},
      {"params", Json::object()}};
  for (const auto& [name, json] : model.consts) {
    report["consts"][name] = Json::accept(json) ? Json::parse(json) : Json(json);
  }
  for (const FieldInfo& field : simulation.fields()) {
    std::size_t position = 0;
    if (field.role == FieldRole::param)
      report["params"][field.name] = to_json(simulation.read(field.name), 0, position);
  }
  write_file(path, report.dump(2, ' ', false, Json::error_handler_t::replace) + '\n');
}

int run(const CommandLine& line) {
  Interruption interruption;
  const std::optional<std::int64_t> steps = line.count("steps", 0);
  const Runtime runtime(line.config());
  std::vector<OutputSpec> specs = parse_outputs(line);
  Model model = model_of(line);
  const Feeds feeds(line, model.circuit);
  const Simulation simulation = runtime.launch(model.circuit);
  interruption.defer();

  Outputs outputs(std::move(specs), simulation.fields());
  try {
    outputs.print_header();
    take_steps(simulation, outputs, interruption, steps);
    outputs.end(simulation);
    outputs.close();
    if (const auto path = line.single("report")) write_report(*path, simulation, model);
  } catch (const std::exception& error) {
    fmt::print(stderr, "pinion: {}\n", error.what());
    outputs.close();  // What was recorded before the failure is kept.
    return failed;
  }
  if (interruption.has_happened()) {
    fmt::print(stderr, "pinion: interrupted at step {}\n", simulation.time());
    return interrupted;
  }
  const std::optional<std::string> shortfall = feeds.shortfall(steps);
  if (shortfall) fmt::print(stderr, "pinion: {}\n", *shortfall);
  return shortfall ? failed : done;
}

}  // namespace

Command run_command() {
  std::vector<Option> options{
      {"steps", Option::single, "N",
       "How many steps to take. Without it, until the sensors end, or Ctrl-C."},
      {"sensor", Option::repeated, "NAME=SOURCE",
       "Feeds a sensor one frame for each time, from a .npy file with a leading time axis, or from "
       "- (standard input: little-endian float32, or RGB bytes for colour). May be repeated."},
      {"save", Option::repeated, "NAME[@K]=FILE",
       "Writes a field as .npy or PNG: at the end, or at times 0, K, 2K... That gives a file each "
       "if FILE has {step}, or else one with a leading time axis. May be repeated."},
      {"print", Option::repeated, "NAME[@K]",
       "Prints a field as CSV: at the end, or at times 0, K, 2K... May be repeated."},
      {"every", Option::single, "K", "The interval of each output that has none of its own."},
      {"report", Option::single, "FILE", "Writes timings, sizes, consts and params as JSON."}};
  std::ranges::copy(model_options(), std::inserter(options, options.begin() + 1));
  return {"run", "MODEL", "Steps a model, headless.", options, true, run};
}

}  // namespace pinion::cli
