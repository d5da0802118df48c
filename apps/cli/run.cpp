#include <pinion/ranks.hpp>
#include <pinion/runner.hpp>
#include <ranges>

#include "apps/cli/commands.hpp"
#include "apps/cli/interruption.hpp"
#include "apps/cli/output_options.hpp"
#include "apps/cli/progress_bar.hpp"
#include "apps/cli/run_options.hpp"
#include "core/support/log.hpp"
#include "core/support/messages.hpp"

namespace pinion::cli {
namespace {

/// Makes the log hide the progress bar while it prints, so that the two never share a line.
Config with_log_around(ProgressBar& bar, Config config) {
  if (!ProgressBar::has_terminal()) return config;
  config.log_sink = [&bar, log = Log(config)](LogLevel level, std::string_view message) {
    const auto hidden = bar.hide();
    level == LogLevel::warning ? log.warn(message) : log.print(message);
  };
  return config;
}

/// Loads and launches the model. The outputs are checked first, because loading can be slow.
Runner make_runner(const CommandLine& line, const Runtime& runtime, ProgressBar& bar) {
  RunOptions options = initial_run_options(line);
  options.steps = line.count("steps", 0);
  options.end_time = parse_clock_time(line, "end-time");
  options.outputs = parse_outputs(line);
  options.print = [&bar](std::string_view lines) {
    const auto hidden = bar.hide();
    write_stdout(lines);
  };
  options.report = line.single("report");
  options.check();
  apply_picture_options(line, options.outputs);

  const Model model = load_model_from_flags(line);
  add_shared_options(line, model.circuit, options);
  options.check_finite = line.is_on("check-finite");
  options.until = parse_until(line);
  return {runtime, model, std::move(options)};
}

/// Says whether the probe of `--until` or something else ended the run.
void explain_end(const RunResult& result, const std::string& probe, const Runner& runner) {
  using End = RunResult::End;
  if (result.end == End::stopped || result.end == End::non_finite) return;
  const Array values = runner.simulation().read(probe);
  const std::map<End, const char*> causes{{End::until, "--until"},
                                          {End::steps, "--steps"},
                                          {End::end_time, "--end-time"},
                                          {End::sensor_ended, "the end of a sensor"}};
  const std::complex<double> value = values.complex_at(0);
  const auto is_zero = [&](std::size_t k) { return values.complex_at(k) == 0.0; };
  const auto zeros =
      std::ranges::count_if(std::views::iota(std::size_t{0}, values.size()), is_zero);
  fmt::print(stderr, "pinion: {} ended the run at step {}, where '{}' is {}{}\n",
             causes.at(result.end), result.time, probe, zeros > 0 ? "still " : "",
             values.size() > 1
                 ? fmt::format("0 for {} of {} members", zeros, values.size())
                 : fmt::format("{:g}", value.imag() == 0 ? value.real() : std::abs(value)));
}

/// Prints why a run fell short, if it did, and returns the exit status.
ExitStatus exit_status_of(const RunResult& result, bool was_interrupted) {
  if (was_interrupted && !result.non_finite)
    return print_error(fmt::format("interrupted at step {}", result.time), interrupted);
  return result.problem.empty() ? done : print_error(result.problem, failed);
}

ExitStatus print_causes(const Runner::Failure& failure) {
  for (const std::exception_ptr& cause : failure.causes()) {
    try {
      std::rethrow_exception(cause);
    } catch (const std::exception& error) {
      print_error(error.what(), failed);
    }
  }
  return failed;
}

ExitStatus step_to_the_end(Runner& runner, const CommandLine& line,
                           const Interruption& interruption, ProgressBar& bar) {
  std::function<void(const Runner::Progress&)> draw;
  if (ProgressBar::has_terminal()) draw = std::bind_front(&ProgressBar::draw, &bar);
  try {
    const RunResult result = runner.run(interruption.token(), draw);
    bar.hide();
    if (const std::optional<Recording> until = parse_until(line))
      explain_end(result, until->field, runner);
    return exit_status_of(result, interruption.has_happened());
  } catch (const Runner::Failure& failure) {
    bar.hide();
    return print_causes(failure);
  }
}

int run(const CommandLine& line) {
  Interruption interruption(line);
  ProgressBar bar(line.count("steps", 0));
  const Runtime runtime(with_log_around(bar, line.config()));
  Runner runner = make_runner(line, runtime, bar);
  // A build cannot be cut short, but before the first step no work is lost by not waiting for it.
  const Interruption::Deferral deferral = interruption.defer([&runner] {
    const Status status = runner.simulation().status();
    return status.is_building && status.steps == 0;
  });
  const ExitStatus status = step_to_the_end(runner, line, interruption, bar);
  const Config& config = runtime.config();
  const bool reports_on_release =
      config.profile || config.dump_profiles_on_exit || !config.trace.empty();
  // Releasing the simulation would wait for the tuner's builds and for the program cache.
  if (!interruption.has_happened() || reports_on_release) return status;
  if (config.ranks) config.ranks->end();
  std::_Exit(status);
}

}  // namespace

Command run_command() {
  const std::vector<Option> ends{
      {"steps", Option::single, "N",
       "The time to stop at. Without it, until the sensors end, or Ctrl-C."},
      {"end-time", Option::single, "T",
       "Stops at the first step at which the model's clock reaches T."},
      until_option(),
      {"check-finite", Option::flag, "",
       "Stops at the first NaN or infinity in a state, and names the time, field and position."}};
  const std::vector<Option> report{
      {"report", Option::single, "FILE", "Writes timings, sizes, consts and params as JSON."}};
  return {"run",
          "MODEL",
          "Steps a model, headless.",
          join_options({ends, model_options(), sensor_options(), series_options(),
                        picture_options(), checkpoint_options(), report}),
          true,
          run};
}

}  // namespace pinion::cli
