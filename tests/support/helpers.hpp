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

/// A folder that is removed with the object.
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

/// Builds "model.pin" from text, beside some other files.
Model model_from(const std::string& text, const Overrides& overrides = {},
                 const std::map<std::string, std::string>& modules = {});
/// One of the benchmark's models, on a grid of edge `n`. Tests run from the repository's root.
Circuit benchmark_model(const std::string& name, int n);

Config interpreter_config();
/// For the best OpenCL device. It never falls back on the interpreter.
Config device_config(Schedule schedule = Schedule::automatic);

/// The one that `device_config` leads to.
opencl::Device best_device();
/// On the devices of its model, which are named again if there are too few.
Placement slabs_on_best_devices(std::size_t slabs);
Config placed(Config config, const Placement& placement);

/// A config's log, as one text. It must outlive the runtime.
class CapturedLog {
 public:
  explicit CapturedLog(Config& config);
  std::string text() const;

 private:
  mutable std::mutex mutex_;
  std::string text_;
};

/// A large GPU, and a CPU with two cores.
optimizer::Target gpu_target();
optimizer::Target cpu_target();
Plan plan_for(const Circuit& circuit, const optimizer::Target& target, const Config& config = {});
/// The kernels of the phase that takes one step.
std::vector<optimizer::Kernel> step_kernels(const Plan& plan);

Snapshot snapshot_of(const Simulation& simulation);
Snapshot run(const Circuit& circuit, const Config& config, std::int64_t steps);

/// Equal bits, but for those that tell one NaN from another.
bool same_bits(const Numbers& a, const Numbers& b);
void check_same_bits(const Snapshot& actual, const Snapshot& expected);
/// Within `tolerance` of the largest expected magnitude, or of 1.
void check_close(const Snapshot& actual, const Snapshot& expected, double tolerance);

/// The message of the Error that `work` throws, or "no error".
std::string error_of(const std::function<void()>& work);
std::string standard_error_of(const std::function<void()>& work);
void check_mentions(const std::string& text, const std::vector<std::string>& parts);

/// The seeds for a property test. TEST_SEEDS=first:last replaces them, to search further.
std::vector<unsigned> seeds(unsigned count);

}  // namespace pinion::testing
