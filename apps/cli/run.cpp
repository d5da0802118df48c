#include <deque>
#include <nlohmann/json.hpp>
#include <pinion/pinion.hpp>

#include "apps/cli/commands.hpp"
#include "apps/cli/interruption.hpp"
#include "apps/cli/outputs.hpp"
#include "apps/cli/progress.hpp"
#include "core/support/arithmetic.hpp"
#include "core/support/messages.hpp"

namespace pinion::cli {
namespace {

using Json = nlohmann::ordered_json;

/// Steps a simulation to a final time. Two requests stay in flight, so that the device works while
/// the samples of the earlier one are written.
class Stepper {
 public:
  Stepper(const Simulation& simulation, Outputs& outputs, const Interruption& interruption,
          std::optional<std::int64_t> steps)
      : simulation_(simulation),
        outputs_(outputs),
        interruption_(interruption),
        final_time_(steps.value_or(std::int64_t{1} << 62)),
        bar_(steps) {
    for (const Recording& recording : recordings_) stride_ = std::min(stride_, recording.every);
  }

  void run() {
    for (top_up(); !pending_.empty(); top_up()) {
      const auto began = std::chrono::steady_clock::now();
      wait_for_oldest();
      const Reply reply = pending_.front().get();
      pending_.pop_front();
      if (!reply.recordings.empty()) bar_.erase();
      outputs_.take(reply);
      // Requests grow until each lasts long enough for the round trip not to matter.
      const bool was_brief = std::chrono::steady_clock::now() - began < ProgressBar::interval;
      if (was_brief && 2 * strides_ <= outputs_.steps_within(most_bytes_in_a_reply) / stride_)
        strides_ *= 2;
    }
  }

 private:
  void top_up() {
    while (pending_.size() < 2 && requested_ < final_time_ && !interruption_.has_happened()) {
      const std::int64_t steps = std::min(strides_ * stride_, final_time_ - requested_);
      pending_.push_back(simulation_.submit({.steps = steps, .recordings = recordings_}));
      requested_ += steps;
    }
  }

  void wait_for_oldest() {
    do {
      if (interruption_.has_happened()) simulation_.stop();
      if (!bar_.is_due()) continue;
      const Status status = simulation_.status();
      bar_.draw(status.time, status.build_seconds - built_before_);
    } while (pending_.front().wait_for(ProgressBar::interval / 4) != std::future_status::ready);
  }

  static constexpr double most_bytes_in_a_reply = 64 << 20;

  const Simulation& simulation_;
  Outputs& outputs_;
  const Interruption& interruption_;
  const std::vector<Recording> recordings_ = outputs_.recordings();
  const double built_before_ = simulation_.status().build_seconds;
  std::int64_t final_time_;
  ProgressBar bar_;
  std::deque<std::future<Reply>> pending_;
  std::int64_t requested_ = 0;
  /// A request is a whole number of the shortest interval, so that it splits no block of steps.
  std::int64_t stride_ = std::max<std::int64_t>(final_time_, 1);
  std::int64_t strides_ = 1;
};

/// Nested lists, with the shortest digits for the array's precision.
Json to_json(const Array& array, std::size_t axis, std::size_t& position) {
  if (axis == array.shape().size()) {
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
  const Model model = model_of(line);
  const Simulation simulation = runtime.launch(model.circuit);
  interruption.defer();

  Outputs outputs(std::move(specs), simulation.fields());
  try {
    outputs.begin(simulation);
    Stepper(simulation, outputs, interruption, steps).run();
    outputs.end(simulation);
    outputs.close();
    if (const auto path = line.single("report")) write_report(*path, simulation, model);
  } catch (const std::exception& error) {
    fmt::print(stderr, "pinion: {}\n", error.what());
    outputs.close();  // What was recorded before the failure is kept.
    return failed;
  }
  if (!interruption.has_happened()) return done;
  fmt::print(stderr, "pinion: interrupted at step {}\n", simulation.time());
  return interrupted;
}

}  // namespace

Command run_command() {
  std::vector<Option> options{
      {"steps", Option::single, "N", "How many steps to take. Without it, until Ctrl-C."},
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
