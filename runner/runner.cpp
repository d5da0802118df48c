#include <pinion/files.hpp>
#include <pinion/runner.hpp>

#include "core/circuit/circuit_data.hpp"
#include "core/io/reading/orientation.hpp"
#include "core/support/file_lock.hpp"
#include "core/support/messages.hpp"
#include "runner/axis_warnings.hpp"
#include "runner/earlier_results.hpp"
#include "runner/failure_list.hpp"
#include "runner/paths.hpp"
#include "runner/periodic_checkpoints.hpp"
#include "runner/recovery.hpp"
#include "runner/report.hpp"
#include "runner/resume_file.hpp"
#include "runner/run_loop.hpp"
#include "runner/sensor_sources.hpp"

namespace pinion {
namespace {

void check_until(const RunOptions& options, const std::vector<FieldInfo>& fields,
                 const Circuit& circuit) {
  if (!options.until) return;
  const FieldInfo& field = runner::find_readable(options.until->field, fields);
  const auto& ensemble = detail::Access::data(circuit)->ensemble;
  const bool has_members = ensemble && !ensemble->shared.contains(field.name);
  if (element_count(field.type.array_shape()) != (has_members ? ensemble->members : 1)) {
    reject("{} takes a 0-D probe, but '{}' is a {}; reduce it, as with field_reduce_max",
           runner::option_name(options, "until"), field.name, to_string(field.type));
  }
}

/// Whether the options ask for anything at a time of the clock, apart from forcing data.
bool uses_clock(const RunOptions& options) {
  return options.end_time || std::ranges::any_of(options.outputs, [](const auto& one) {
           return one.every_time.has_value();
         });
}

std::optional<runner::Clock> clock_of(const Circuit& circuit, const RunOptions& options,
                                      const Config& config) {
  const detail::CircuitData& data = *detail::Access::data(circuit);
  if (data.metadata.clock)
    return runner::Clock(circuit,
                         config.precision.value_or(data.precision.value_or(Precision::f32)));
  if (uses_clock(options)) {
    reject(R"({} needs a clock; declare one in the model, as in clock t = time() * dt, "s")",
           runner::option_name(options, options.end_time ? "end_time" : "every_time"));
  }
  return std::nullopt;
}

RunOptions checked(RunOptions options, const Circuit& circuit, const Config& config) {
  options.check();
  const detail::CircuitData& data = *detail::Access::data(circuit);
  options.loaded.insert(options.loaded.end(), data.array_files.begin(), data.array_files.end());
  runner::check_paths(options, {data.model_files, config.trace});
  for (const RunOptions::Source& source : options.sources) {
    with_context(runner::source_label(options, source), [&] {
      runner::sensor_type(source.sensor, circuit);
      if (!runner::is_pipe(source.path))
        io::check_orientation(io::Source(source.path), circuit, source.sensor, true);
    });
  }
  return options;
}

}  // namespace

struct Runner::Impl {
  Impl(const Runtime& runtime, Circuit circuit, runner::Consts model_consts, RunOptions given);

  const runner::Clock* clock_or_null() const { return clock ? &*clock : nullptr; }
  void add_finite_check(const Config& config, Circuit& circuit);
  void start_forcings();
  /// These convert between the fields of a checkpoint file, which are the model's, and the
  /// circuit's.
  void fit_to_circuit(Checkpoint& checkpoint) const;
  Checkpoint take_checkpoint() const;
  void check_start_time(std::int64_t time, const std::string& subject) const;
  void warn_of_unfed_sensors(const Checkpoint& resumed) const;
  void begin_run();
  RunResult run(std::stop_token stop, const runner::ProgressCallback& on_progress);
  void with_recovery(const std::function<void()>& work);
  std::shared_ptr<const Checkpoint> last_checkpoint() const;
  void require_checkpoint_path() const;
  void require_stepping_by_caller(const std::string& function) const;

  const RunOptions options;
  const runner::Consts consts;
  const Log log;
  const std::optional<runner::Clock> clock;
  std::vector<runner::Forcing> forcings;
  const runner::SensorSources sources;
  const runner::ResumeFile resume_file;
  runner::Recovery recovery;
  /// Whether steps can be repeated. That needs the sensors' frames again, and would give actuators
  /// the same times twice.
  const bool can_replay;
  runner::Replay replay;
  std::optional<runner::FiniteCheck> finite;
  // The constructor always fills these two, once the circuit is complete.
  std::optional<Simulation> simulation;
  std::optional<runner::Outputs> outputs;
  /// It is shared with the subscription of `checkpoint_periodically`, which may outlive the runner.
  const std::shared_ptr<runner::CheckpointWriter> checkpoints;

  /// Whether the caller has had the simulation, and so may have changed it.
  std::atomic<bool> is_exposed = false;
  bool has_run = false;
  /// The states with which `run` began, if the caller may have changed them and a recovery may need
  /// them. Otherwise it is null.
  std::shared_ptr<const Checkpoint> start;
};

Runner::Impl::Impl(const Runtime& runtime, Circuit circuit, runner::Consts model_consts,
                   RunOptions given)
    : options(checked(std::move(given), circuit, runtime.config())),
      consts(std::move(model_consts)),
      log(runtime.config()),
      clock(clock_of(circuit, options, runtime.config())),
      forcings(runner::open_forcings(options, clock_or_null(), circuit, log)),
      sources(options, forcings, circuit, log),
      resume_file(options, circuit, consts, log),
      recovery(runtime.config(), options, sources.rewind_obstacle(),
               [this] { return last_checkpoint(); }),
      can_replay(sources.rewind_obstacle().empty() &&
                 detail::Access::data(circuit)->host.actuators.empty()),
      replay(circuit, options.checkpoint.path),
      checkpoints(std::make_shared<runner::CheckpointWriter>(options.checkpoint, consts)) {
  const std::shared_ptr<Checkpoint> resumed = resume_file.open();
  if (resumed) {
    circuit.set_precision(resumed->precision);
    check_start_time(resumed->time, *options.resume.path);
    runner::check_series_are_kept(options, runtime.config().trace, *resumed);
  }
  runner::check_earlier_checkpoint(options, circuit.fields(), resumed ? resumed->time : 0, log);
  if (!resumed) runner::check_left_journals(options, log);
  if (options.check_finite) add_finite_check(runtime.config(), circuit);
  if (resumed) {
    fit_to_circuit(*resumed);
    warn_of_unfed_sensors(*resumed);
  }
  if (can_replay && (finite || (clock && !clock->is_steady()))) replay.set_start(resumed);
  runner::announce_recordings(options, circuit);
  const auto launch = [&] { return runtime.launch(circuit, resumed); };
  simulation = resumed ? with_context("cannot resume from " + options.resume.path->string(), launch)
                       : launch();
  check_until(options, simulation->fields(), circuit);
  start_forcings();
  runner::warn_of_doubtful_axes(options, circuit, log);
  io::RunInfo run_info = runner::run_info_of(circuit, consts);
  run_info.calendar = runner::calendar_of(forcings);
  const auto& ensemble = detail::Access::data(circuit)->ensemble;
  outputs.emplace(options, *simulation, std::move(run_info),
                  ensemble ? ensemble->shared : std::set<std::string>{}, clock_or_null(),
                  resumed.get(), log);
}

void Runner::Impl::start_forcings() {
  if (forcings.empty()) return;
  const double time = runner::Clock::time_of(clock->read(*simulation));
  for (runner::Forcing& forcing : forcings) {
    forcing.check_start(time);
    forcing.load(*simulation, time);
    if (options.end_time && !clock->has_reached(forcing.end(), *options.end_time))
      log.warn(forcing.describe_end("ends") + ", and so will the run");
  }
}

void Runner::Impl::fit_to_circuit(Checkpoint& checkpoint) const {
  if (finite) finite->add_guard_states(checkpoint);
  for (const runner::Forcing& forcing : forcings) forcing.fit_to_circuit(checkpoint);
}

Checkpoint Runner::Impl::take_checkpoint() const {
  Checkpoint checkpoint = simulation->checkpoint_in_place();
  if (finite) finite->remove_guard_states(checkpoint);
  for (const runner::Forcing& forcing : forcings) forcing.fit_to_model(checkpoint, *simulation);
  return checkpoint;
}

void Runner::Impl::add_finite_check(const Config& config, Circuit& circuit) {
  if (config.fast_math) {
    reject("{} cannot work with fast-math, which assumes that all is finite",
           runner::option_name(options, "check_finite"));
  }
  finite.emplace(circuit, can_replay ? Guard::persist : Guard::freeze, replay);
}

void Runner::Impl::check_start_time(std::int64_t time, const std::string& subject) const {
  if (options.steps && *options.steps < time) {
    reject("{} is the final time, and {} is already at step {}",
           runner::option_name(options, "steps"), subject, time);
  }
}

void Runner::Impl::warn_of_unfed_sensors(const Checkpoint& resumed) const {
  if (options.steps == resumed.time) return;
  for (const Checkpoint::Entry& entry : resumed.fields) {
    if (entry.position == 0 || sources.connected_sensors().contains(entry.info.name)) continue;
    log.warn(
        fmt::format("the sensor '{}' had a source in the run that wrote {}, but has none now, so "
                    "it keeps its value of step {}",
                    entry.info.name, options.resume.path->string(), resumed.time));
  }
}

/// Opens the outputs, and takes account of whatever the caller has done to the simulation.
void Runner::Impl::begin_run() {
  if (has_run) reject("a Runner runs only once; to go on, make another that resumes a checkpoint");
  const std::int64_t time = is_exposed ? simulation->stop() : simulation->time();
  check_start_time(time, "the simulation");
  has_run = true;
  const bool has_files =
      std::ranges::any_of(options.outputs, [](const auto& one) { return !one.path.empty(); });
  outputs->open(time, has_files ? runner::params_json(*simulation) : "{}");
  const bool may_replay = finite && finite->guard() == Guard::persist;
  if (!is_exposed || !(may_replay || recovery.is_possible())) return;
  // Going back to a reset or to the resumed file would lose the caller's changes.
  const std::shared_ptr<const Checkpoint> present = replay.take_snapshot(*simulation);
  if (may_replay) replay.set_start(present);
  if (recovery.is_possible()) start = present;
}

RunResult Runner::Impl::run(std::stop_token stop, const runner::ProgressCallback& on_progress) {
  std::optional<FileLock> checkpoint_lock;
  if (options.checkpoint.path) checkpoint_lock.emplace(*options.checkpoint.path, FileLock::refuse);
  begin_run();
  std::optional<runner::ClockDuties> duties;
  if (uses_clock(options) || !forcings.empty()) {
    // A replay would lose what the caller changes during the run.
    duties.emplace(runner::ClockDuties{*clock, options, log, forcings,
                                       [this] { return can_replay && !is_exposed; },
                                       !sources.rewind_obstacle().empty()});
  }
  const runner::StopConditions conditions{options.steps, options.until, finite ? &*finite : nullptr,
                                          duties ? &*duties : nullptr, std::move(stop)};
  RunResult result;
  runner::FailureList failures;
  failures.attempt([&] {
    outputs->print_header();
    with_recovery([&] {
      result = runner::RunLoop(
                   *simulation, conditions, *outputs, replay, *checkpoints,
                   [this] { return take_checkpoint(); }, on_progress)
                   .run();
    });
  });
  const bool has_reached_end = failures.is_empty();
  failures.attempt([&] { checkpoints->wait(); });
  // A recovery now returns to the final time, because that is the last checkpoint's. A run that has
  // found a non-finite state has no such checkpoint.
  const auto at_end = [&](const std::function<void()>& work) {
    if (has_reached_end)
      failures.attempt([&] { result.non_finite ? work() : with_recovery(work); });
  };
  outputs->warn_of_changed_files(log);
  if (result.end == RunResult::End::until)
    at_end([&] { outputs->add_final_samples(*simulation, result.time); });
  at_end([&] { outputs->write_final(*simulation, result.time); });
  failures.attempt([&] { outputs->close(); });
  if (options.report)
    at_end(
        [&] { write_file(*options.report, runner::report_json(*simulation, consts, result.end)); });
  start.reset();
  failures.throw_any();
  if (result.problem.empty() && result.end != RunResult::End::end_time)
    result.problem = sources.problem(options, result.time);
  return result;
}

/// Calls `work`, and calls it again from the last checkpoint each time that a worker is lost.
void Runner::Impl::with_recovery(const std::function<void()>& work) {
  while (true) {
    try {
      return work();
    } catch (const Error&) {
      if (!recovery.recover(*simulation)) throw;
    }
  }
}

std::shared_ptr<const Checkpoint> Runner::Impl::last_checkpoint() const {
  checkpoints->wait();
  if (start && !checkpoints->has_started()) return start;
  const std::shared_ptr<Checkpoint> saved =
      checkpoints->has_started()
          ? std::make_shared<Checkpoint>(open_checkpoint(*options.checkpoint.path))
          : resume_file.open();
  if (saved) fit_to_circuit(*saved);
  return saved;
}

void Runner::Impl::require_checkpoint_path() const {
  if (!checkpoints->is_enabled())
    reject("cannot write a checkpoint: {} has no path", runner::option_name(options, "checkpoint"));
}

/// Outputs and the finite check keep up with the simulation only in `run`, so a checkpoint or a
/// recovery outside it would not agree with them.
void Runner::Impl::require_stepping_by_caller(const std::string& function) const {
  if (std::ranges::any_of(forcings, &runner::Forcing::has_windows))
    reject("Runner::{} cannot be used with a source that `streams`, which needs Runner::run",
           function);
  if (!options.outputs.empty() || options.check_finite) {
    reject("Runner::{} cannot be used with {} or {}, which need Runner::run", function,
           runner::option_name(options, "outputs"), runner::option_name(options, "check_finite"));
  }
}

Runner::Runner(const Runtime& runtime, const Model& model, RunOptions options)
    : impl_(std::make_unique<Impl>(runtime, detail::copy_of(model.circuit), model.consts,
                                   std::move(options))) {}

Runner::Runner(const Runtime& runtime, const Circuit& circuit, RunOptions options)
    : impl_(std::make_unique<Impl>(runtime, detail::copy_of(circuit), runner::Consts{},
                                   std::move(options))) {}

Runner::Runner(Runner&&) noexcept = default;
Runner& Runner::operator=(Runner&&) noexcept = default;
Runner::~Runner() = default;

std::string Runner::describe(const Runtime& runtime, const Circuit& circuit,
                             const RunOptions& options) {
  Circuit planned = detail::copy_of(circuit);
  const std::optional<runner::Clock> clock = clock_of(planned, options, runtime.config());
  runner::connect_placeholders(
      options,
      runner::open_forcings(options, clock ? &*clock : nullptr, planned, Log(runtime.config())),
      planned);
  for (const RunOptions::Output& output : options.outputs) {
    if (runtime.config().optimize) runner::find_readable(output.field, planned.fields());
  }
  if (runtime.config().optimize) check_until(options, planned.fields(), circuit);
  runner::announce_recordings(options, planned);
  return runtime.describe(planned);
}

RunResult Runner::run(std::stop_token stop,
                      const std::function<void(const Progress&)>& on_progress) {
  return impl_->run(std::move(stop), on_progress);
}

void Runner::request_checkpoint() {
  impl_->require_checkpoint_path();
  impl_->checkpoints->request();
}

const Simulation& Runner::simulation() const {
  impl_->is_exposed = true;
  return *impl_->simulation;
}

std::string Runner::source_problem() const {
  return impl_->sources.problem(impl_->options, impl_->simulation->status().time);
}

void Runner::save_checkpoint() {
  impl_->require_stepping_by_caller("save_checkpoint");
  impl_->require_checkpoint_path();
  impl_->simulation->stop();
  impl_->checkpoints->write(impl_->take_checkpoint());
}

Subscription Runner::checkpoint_periodically(std::function<void(const std::exception&)> on_error) {
  impl_->require_stepping_by_caller("checkpoint_periodically");
  if (!on_error) reject("Runner::checkpoint_periodically needs a function to take its errors");
  if (!impl_->checkpoints->interval()) return {};
  // An exception would fail the simulation, and so lose the very state that could not be saved.
  auto save = [writer = impl_->checkpoints, on_error = std::move(on_error)](Checkpoint checkpoint) {
    try {
      writer->write(std::move(checkpoint));
    } catch (const std::exception& error) {
      on_error(error);
    }
  };
  return runner::subscribe_to_checkpoints(*impl_->simulation, impl_->take_checkpoint(),
                                          *impl_->checkpoints->interval(),
                                          impl_->sources.connected_sensors(), std::move(save));
}

std::string Runner::recover() {
  impl_->require_stepping_by_caller("recover");
  return impl_->recovery.poll(*impl_->simulation);
}

}  // namespace pinion
