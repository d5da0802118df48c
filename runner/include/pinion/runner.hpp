// Whole runs, as `pinion run` makes them: stop conditions, input and output files, and checkpoints.
// docs/how-to/runner.md is the guide.
#pragma once

#include <cstdint>
#include <exception>
#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <pinion/error.hpp>
#include <pinion/image.hpp>
#include <pinion/model.hpp>
#include <pinion/runtime.hpp>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

namespace pinion {

/// What a run reads and writes, and when it ends. Times and intervals count steps, up to 2^53.
struct RunOptions {
  /// A file that gives a sensor one frame for each time. But if the circuit has a clock and the
  /// file a time coordinate, it is **forcing data**, which is interpolated linearly at the clock's
  /// time.
  struct Source {
    std::string sensor{};
    /// Anything that `load_array` reads, with a leading time axis, or a named pipe that carries a
    /// `.npy` file. "-" is standard input: little-endian float32, or RGB bytes for a colour sensor.
    std::filesystem::path path{};
    /// Whether each frame of forcing data holds until the next, instead of being interpolated.
    bool is_held = false;
    /// Whether `Runner::run` may read forcing data as the clock advances. A program that steps the
    /// simulation itself must turn this off, which keeps all frames on the device.
    bool streams = true;
  };

  /// A field to write: to the file `path`, or to the function `receive`, or, with neither, as
  /// columns of the CSV that goes to `RunOptions::print`.
  struct Output {
    std::string field{};
    /// The extension gives the format. With `{step}` in the name, each time gets its own file.
    std::filesystem::path path{};
    /// The field is written at the times 0, `every`, 2 * `every`... or else once, at the end.
    std::optional<std::int64_t> every{};
    /// How a picture is drawn.
    ImageStyle style{};
    /// The frame rate of a video, from 0.01 to 1000.
    double frames_per_second = 25;
    /// Gets each sample once, in order, even if the run repeats steps. As in a subscriber's
    /// function, it must not wait for the simulation.
    std::function<void(const Sample&)> receive{};
    /// Instead of `every`, an interval of the circuit's clock. The field is written at the start,
    /// and then at the first step that reaches each multiple.
    std::optional<double> every_time{};
    /// The level of lossless compression, from 0 for none to 9, for the formats that have any.
    int compression = 0;

    /// Whether `path` names a PNG, MP4 or GIF file. Throws if its format is unknown.
    bool is_picture() const;
  };

  struct Checkpointing {
    /// Gets a checkpoint when the run ends or is stopped, but not when it fails. Each one replaces
    /// the one before. A file from a run that has not finished must be resumed, or else deleted.
    std::optional<std::filesystem::path> path{};
    /// Adds checkpoints at the times `every`, 2 * `every`...
    std::optional<std::int64_t> every{};
  };

  struct Resume {
    /// The checkpoint to start from. Series in files continue where it left them.
    std::optional<std::filesystem::path> path{};
    /// The params that take the model's value. All others take the checkpoint's.
    std::vector<std::string> model_params{};
  };

  /// The final time, also in a resumed run. Without it, the run goes on until something ends it.
  std::optional<std::int64_t> steps{};
  /// A 0-D field that ends the run if it is not zero at a multiple of its `every`. Outputs with an
  /// interval then get that time too, as their last. In an ensemble, it must hold for all members.
  std::optional<Recording> until{};
  /// Ends the run at the first NaN or infinity in a state. It cannot be used with `fast_math`.
  bool check_finite = false;
  std::vector<Source> sources{};
  std::vector<Output> outputs{};
  /// With a checkpoint file, a run that loses a worker goes on with the devices that remain.
  Checkpointing checkpoint{};
  Resume resume{};
  /// Gets the CSV of the printed outputs, in whole lines, starting with the header. It must not
  /// wait for the simulation.
  std::function<void(std::string_view lines)> print{};
  /// A JSON file for the timings, sizes, consts and params of the finished run.
  std::optional<std::filesystem::path> report{};
  /// What messages call these members, if the program's users know them by other names:
  /// {"check_finite", "--check-finite"}.
  std::map<std::string, std::string> option_names{};
  /// What the program has given to `load_array` for this run, such as "old.h5:/u". No output will
  /// remove the other parts of such a file. A model's own `load` needs no entry here.
  std::vector<std::string> loaded{};
  /// Whether the caller may subscribe to fields that `outputs` do not name. The samples of any
  /// small field are then taken within launches, which takes longer to plan.
  bool has_other_subscribers = false;
  /// Ends the run at the first step at which the circuit's clock reaches this time. In an ensemble,
  /// the clocks of all members must reach it.
  std::optional<double> end_time{};

  /// Throws an InputError for a mistake that shows without a model, such as an interval of 0 or a
  /// file that cannot be written. `Runner` calls it; call it earlier to fail before a slow load.
  void check() const;
};

/// How a run ended.
struct RunResult {
  enum class End : std::uint8_t {
    steps,         ///< It reached `RunOptions::steps`, where `until` is not tested.
    until,         ///< The field of `RunOptions::until` was not zero.
    sensor_ended,  ///< A sensor had no frame for the next time.
    stopped,       ///< The stop token asked for it.
    non_finite,    ///< `RunOptions::check_finite` found a NaN or an infinity.
    end_time,      ///< The clock reached `RunOptions::end_time`.
  };

  /// The first element that is not finite, in the first state that has one.
  struct NonFinite {
    /// Empty if the element is in the delayed value of a pipelined actuator, which has no name.
    std::string field{};
    /// Indexed [field axes..., tensor axes...].
    Shape position{};
    /// NaN or an infinity. For a complex element, the part that is not finite.
    double value = 0;
  };

  /// The time at which the outputs end.
  std::int64_t time = 0;
  End end = End::steps;
  /// Present if `end` is `non_finite`.
  std::optional<NonFinite> non_finite{};
  /// A message for people if a state was not finite, or if a source broke off or ended early.
  /// Otherwise it is empty.
  std::string problem{};
};

/// Launches a model and takes it through one run. It prints nothing and handles no signal; its
/// warnings go to the runtime's log. Use it from one thread at a time, except where noted.
class Runner {
 public:
  struct Progress {
    /// The time that the device has reached.
    std::int64_t time = 0;
    /// The mean rate, leaving out the time spent building kernels. It is 0 before the first step.
    double steps_per_second = 0;
  };

  /// A run failed after it had opened its outputs. The message is that of the first cause.
  class Failure : public Error {
   public:
    Failure(const std::string& message, std::vector<std::exception_ptr> causes)
        : Error(message), causes_(std::move(causes)) {}

    /// What ended the run, and then whatever failed while its files were being completed.
    const std::vector<std::exception_ptr>& causes() const { return causes_; }

   private:
    std::vector<std::exception_ptr> causes_;
  };

  /// Opens the sources and launches a copy of the model, at time 0 or from the checkpoint to
  /// resume. Throws an InputError if the options do not fit the model.
  Runner(const Runtime& runtime, const Model& model, RunOptions options);
  Runner(const Runtime& runtime, const Circuit& circuit, RunOptions options);
  Runner(Runner&&) noexcept;
  Runner& operator=(Runner&&) noexcept;
  ~Runner();

  /// Returns what `Runtime::describe` does, for a run with the sources and outputs of `options`. It
  /// writes no file, and reads no frame but those of forcing data.
  static std::string describe(const Runtime& runtime, const Circuit& circuit,
                              const RunOptions& options);

  /// Steps from the simulation's present time until the run ends, and completes its files. It can
  /// be called only once. A stop request ends the run in order, after the current batch of steps.
  /// `on_progress` is called on this thread, about ten times a second.
  ///
  /// It throws an InputError if an output cannot be opened. Anything later, an exception from one
  /// of the caller's functions included, is thrown as a `Failure` once the files are complete.
  RunResult run(std::stop_token stop = {},
                const std::function<void(const Progress&)>& on_progress = {});

  /// Makes `run` write a checkpoint after its current batch of steps. It returns at once, and any
  /// thread or callback may call it.
  void request_checkpoint();

  /// The simulation, which may be used freely before and after `run`. During `run`, any thread may
  /// get it to read fields, set params and write states. Nothing else may step or reset it, and its
  /// `stop` does not end the run.
  const Simulation& simulation() const;

  /// A message for people if a source has broken off, or has ended before `RunOptions::steps`.
  /// Otherwise it is empty.
  std::string source_problem() const;

  // The rest is for a program that steps the simulation itself and never calls `run`, as a service
  // does. These refuse options that have `outputs` or `check_finite`.

  /// Stops the simulation, and writes a checkpoint of its present time.
  void save_checkpoint();
  /// Writes a checkpoint at each multiple of `checkpoint.every`, if that is given, for as long as
  /// the subscription lives. A write that fails goes to `on_error`, and the steps go on.
  Subscription checkpoint_periodically(std::function<void(const std::exception&)> on_error);
  /// Takes a simulation that has lost a worker back to its last checkpoint, and restarts its
  /// background run if it had one at the previous call. Call it a few times a second. It returns
  /// why the simulation still needs a reset, or an empty string.
  std::string recover();

 private:
  struct Impl;
  std::unique_ptr<Impl> impl_;
};

/// Does what `pinion grad` does. It takes the gradient of `loss` at the time `options.steps`, with
/// respect to the field of each output, and writes it to that output. `sources`, `resume` and
/// `report` work as in a run. It refuses intervals, stop conditions and checkpoints.
Gradient run_gradient(const Runtime& runtime, const Model& model, const std::string& loss,
                      RunOptions options, const GradientOptions& gradient_options = {});

}  // namespace pinion
