#include <pinion/runtime.hpp>

#include "apps/cli/commands.hpp"
#include "apps/cli/course.hpp"
#include "apps/cli/feeds.hpp"
#include "apps/cli/recovery.hpp"
#include "apps/cli/report.hpp"
#include "core/support/messages.hpp"

namespace pinion::cli {
namespace {

std::optional<Sampled> until_of(const CommandLine& line, const Simulation& simulation) {
  const std::optional<std::string> text = line.single("until");
  if (!text) return std::nullopt;
  Sampled until = parse_sampled(*text, line);
  const FieldType& type = readable(until.field, simulation.fields()).type;
  if (element_count(type.array_shape()) != 1) {
    reject("--until takes a 0-D probe, but '{}' is a {}; reduce it, as with field_reduce_max",
           until.field, to_string(type));
  }
  until.every = until.every.value_or(1);
  return until;
}

std::optional<FiniteCheck> finite_check_of(const CommandLine& line, const Config& config,
                                           const Feeds& feeds, Circuit& circuit,
                                           std::shared_ptr<Checkpoint> resumed) {
  if (!line.is_on("check-finite")) return std::nullopt;
  if (config.fast_math)
    reject("--check-finite cannot work with fast-math, which assumes that all is finite");
  return FiniteCheck(circuit, feeds.can_rewind() ? Guard::stick : Guard::freeze,
                     std::move(resumed));
}

/// Says why a run fell short, if it did.
ExitStatus verdict_on(const std::optional<BlowUp>& blow_up, bool was_interrupted, std::int64_t time,
                      const std::optional<std::string>& shortfall) {
  if (blow_up) return complain(blow_up->message, failed);
  if (was_interrupted) return complain(fmt::format("interrupted at step {}", time), interrupted);
  return shortfall ? complain(*shortfall, failed) : done;
}

int run(const CommandLine& line) {
  Interruption interruption;
  const std::optional<std::int64_t> steps = line.count("steps", 0);
  const Runtime runtime(line.config());
  const Log log(runtime.config());
  std::vector<OutputSpec> specs = parse_outputs(line);
  Model model = model_of(line);
  CheckpointWriter checkpoints(line, model);
  const Feeds feeds(line, model.circuit, log);
  std::shared_ptr<Checkpoint> resumed = checkpoint_to_resume(line, model, log);
  if (resumed && steps && *steps < resumed->time)
    reject("--steps is the final time, and {} is already at step {}", *line.single("resume"),
           resumed->time);
  std::optional<FiniteCheck> finite =
      finite_check_of(line, runtime.config(), feeds, model.circuit, resumed);

  const Simulation simulation = launch(runtime, model.circuit, line, resumed);
  const Goals goals{steps, until_of(line, simulation), finite ? &*finite : nullptr};
  interruption.defer();
  const Durability durability =
      resumed || line.has("checkpoint") ? Durability::synced : Durability::cached;
  Outputs outputs(std::move(specs), simulation, durability, resumed.get(), log);
  resumed.reset();

  std::optional<BlowUp> blow_up;
  std::int64_t time = 0;
  ExitStatus status = done;
  // What can be written after a failure still is, and each cause is told once.
  std::string last_cause;
  const auto attempt = [&](const auto& work) {
    try {
      work();
    } catch (const std::exception& error) {
      if (std::exchange(last_cause, error.what()) != error.what())
        status = complain(error.what(), failed);
    }
  };
  Recovery recovery(line, runtime.config(), model, feeds, checkpoints);
  // Outputs skip the times that they have had, so a run can go back to a checkpoint.
  const auto persist = [&](const auto& work) {
    while (true) {
      try {
        return work();
      } catch (const Error&) {
        if (!recovery.recover(simulation)) throw;
      }
    }
  };
  attempt([&] {
    outputs.print_header();
    persist([&] {
      Course course(simulation, goals, outputs, checkpoints, interruption);
      blow_up = course.run();
      time = course.time();
    });
  });
  const bool has_run = status == done;
  attempt([&] { checkpoints.wait(); });
  // Without a blow-up, the last checkpoint is of the end.
  const auto at_end = [&](const auto& work) {
    if (has_run) attempt([&] { blow_up ? work() : persist(work); });
  };
  at_end([&] { outputs.end(simulation, time); });
  attempt([&] { outputs.close(); });
  if (line.has("report"))
    at_end([&] { write_file(*line.single("report"), report_on(simulation, model)); });
  if (status != done) return status;
  return verdict_on(blow_up, interruption.has_happened(), time, feeds.shortfall(steps));
}

}  // namespace

Command run_command() {
  const std::vector<Option> ends{
      {"steps", Option::single, "N",
       "The time to stop at. Without it, until the sensors end, or Ctrl-C."},
      {"until", Option::single, "PROBE[@K]",
       "Stops early when a 0-D probe is not zero at one of the times 0, K, 2K... Without K or "
       "--every, at any time."},
      {"check-finite", Option::flag, "",
       "Stops at the first NaN or infinity in a state, and names the time, field and position."}};
  const std::vector<Option> report{
      {"report", Option::single, "FILE", "Writes timings, sizes, consts and params as JSON."}};
  return {"run",
          "MODEL",
          "Steps a model, headless.",
          all_of({ends,
                  model_options(),
                  {sensor_option()},
                  output_options(),
                  checkpoint_options(),
                  report}),
          true,
          run};
}

}  // namespace pinion::cli
