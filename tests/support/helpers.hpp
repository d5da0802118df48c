#pragma once

#include <doctest/doctest.h>

#include <filesystem>
#include <functional>
#include <map>
#include <mutex>
#include <pinion/pinion.hpp>
#include <string>
#include <vector>

#include "actors/compile/compile.hpp"

namespace pinion::testing {

using Numbers = std::vector<double>;
/// Every readable field, by name.
using Snapshot = std::map<std::string, Array>;

/// A temporary folder that is removed with this object.
class Scratch {
 public:
  Scratch();
  ~Scratch();
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;

  const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
};

/// Builds a model from `text`, as the file "model.pin". `modules` holds the files that it may
/// import.
Model model_from(const std::string& text, const Overrides& overrides = {},
                 const std::map<std::string, std::string>& modules = {});
/// Loads one of the benchmark's models, on a grid of edge `n`. Tests run from the repository's
/// root.
Circuit benchmark_model(const std::string& name, int n);

Config interpreter_config();
/// Returns a config for the best OpenCL device, which never falls back to the interpreter.
Config device_config(Schedule schedule = Schedule::automatic);

/// Returns the device that `device_config` selects.
opencl::Device best_device();
/// Places slabs on the devices of the same model as the best one, and repeats them if there are too
/// few.
Placement slabs_on_best_devices(std::size_t slabs);
Config placed(Config config, const Placement& placement);

/// Captures a config's log as one text. It must outlive the runtime.
class CapturedLog {
 public:
  explicit CapturedLog(Config& config);
  std::string text() const;

 private:
  mutable std::mutex mutex_;
  std::string text_;
};

/// These describe a large GPU, and a CPU with two cores.
optimizer::Target gpu_target();
optimizer::Target cpu_target();
/// Plans a circuit, and verifies the result of every pass.
Plan plan_for(const Circuit& circuit, const optimizer::Target& target, Config config = {},
              std::size_t max_trials = 0);
/// Returns the kernels of the phase that takes one step.
std::vector<optimizer::Kernel> step_kernels(const Plan& plan);

Snapshot snapshot_of(const Simulation& simulation);
Snapshot run(const Circuit& circuit, const Config& config, std::int64_t steps);

/// Returns whether the numbers have equal bits, except that all NaNs count as equal.
bool same_bits(const Numbers& a, const Numbers& b);
void check_same_bits(const Snapshot& actual, const Snapshot& expected);
/// Checks that each error is at most `tolerance` times the field's largest expected magnitude, or
/// times 1 if that is larger.
void check_close(const Snapshot& actual, const Snapshot& expected, double tolerance);

/// Returns the message of the `Error` that `work` throws, or "no error".
std::string error_of(const std::function<void()>& work);
std::string standard_error_of(const std::function<void()>& work);
void check_mentions(const std::string& text, const std::vector<std::string>& parts);

/// Returns the seeds for a property test. TEST_SEEDS=first:last replaces them, to search further.
std::vector<unsigned> seeds(unsigned count);

}  // namespace pinion::testing
