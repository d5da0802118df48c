#include "tests/support/helpers.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <numeric>

#include "allocation/make_plan.hpp"
#include "core/language/build_model.hpp"
#include "core/support/files.hpp"

namespace pinion::testing {

Scratch::Scratch() {
  std::string pattern = (std::filesystem::temp_directory_path() / "pinion-test-XXXXXX").string();
  REQUIRE(::mkdtemp(pattern.data()) != nullptr);
  path_ = pattern;
}

Scratch::~Scratch() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

Model model_from(const std::string& text, const Overrides& overrides,
                 const std::map<std::string, std::string>& modules) {
  const auto read = [&](const std::filesystem::path& path) {
    if (path != "model.pin" && !modules.contains(path))
      throw InputError("cannot read " + path.string());
    return path == "model.pin" ? text : modules.at(path);
  };
  return language::build_model("model.pin", overrides, {read, {}});
}

Circuit benchmark_model(const std::string& name, int n) {
  return load_model("apps/bench/models/" + name + ".pin", {{"n", std::to_string(n)}}).circuit;
}

Config interpreter_config() {
  return {.execution_mode = {ExecutionMode::seq}, .verify_passes = true};
}

Config device_config(Schedule schedule) {
  return {.execution_mode = {ExecutionMode::gpu, ExecutionMode::acc, ExecutionMode::cpu},
          .schedule = schedule,
          .tune = Tune::off,
          .verify_passes = true};
}

opencl::Device best_device() {
  return opencl::find_device_candidates(device_config(), Log({}))[0].device.value();
}

Placement slabs_on_best_devices(std::size_t slabs) {
  std::vector<DeviceInfo> same_model = list_devices();
  std::erase_if(same_model, [best = best_device().info.name](const DeviceInfo& one) {
    return one.name != best;
  });
  Placement placement{.partition = Partition::slabs};
  for (std::size_t k = 0; k < slabs; ++k)
    placement.devices.push_back(same_model[k % same_model.size()].number);
  return placement;
}

Config placed(Config config, const Placement& placement) {
  config.devices = placement.devices;
  config.workers = placement.workers;
  config.partition = placement.partition;
  return config;
}

CapturedLog::CapturedLog(Config& config) {
  config.log_sink = [this](LogLevel level, std::string_view message) {
    const std::scoped_lock lock(mutex_);
    text_ += (level == LogLevel::warning ? "warning: " : "") + std::string(message) + '\n';
  };
}

std::string CapturedLog::text() const {
  const std::scoped_lock lock(mutex_);
  return text_;
}

optimizer::Target gpu_target() {
  return {.schedule_kind = optimizer::ScheduleKind::gpu,
          .compute_units = 132,
          .local_bytes = 48 << 10,
          .max_group_items = 1024,
          .has_ptx = true,
          .max_resident_groups = 132};
}

optimizer::Target cpu_target() {
  return {.schedule_kind = optimizer::ScheduleKind::cpu,
          .compute_units = 2,
          .vector_width = 8,
          .local_bytes = 512 << 10};
}

Plan plan_for(const Circuit& circuit, const optimizer::Target& target, Config config,
              std::size_t max_trials) {
  config.verify_passes = true;
  return allocation::make_plan(circuit, target, config, max_trials);
}

std::vector<optimizer::Kernel> step_kernels(const Plan& plan) {
  std::vector<optimizer::Kernel> kernels;
  for (const optimizer::Task& task : plan.circuit.phases[plan.circuit.step_phases.back()].tasks) {
    kernels.push_back(plan.circuit.kernels[task.subject]);
  }
  return kernels;
}

Snapshot snapshot_of(const Simulation& simulation) {
  Snapshot all;
  for (const FieldInfo& field : simulation.fields()) all[field.name] = simulation.read(field.name);
  return all;
}

Snapshot run(const Circuit& circuit, const Config& config, std::int64_t steps) {
  const Simulation simulation = Runtime(config).launch(circuit);
  simulation.step(steps);
  return snapshot_of(simulation);
}

bool same_bits(const Numbers& a, const Numbers& b) {
  return std::ranges::equal(a, b, [](double x, double y) {
    return std::isnan(x) ? std::isnan(y) : x == y && std::signbit(x) == std::signbit(y);
  });
}

void check_same_bits(const Snapshot& actual, const Snapshot& expected) {
  for (const auto& field : expected) {
    CAPTURE(field.first);
    const Numbers found = actual.at(field.first).to_vector();
    const Numbers wanted = field.second.to_vector();
    const auto [one, other] = std::ranges::mismatch(
        found, wanted, [](double a, double b) { return same_bits({a}, {b}); });
    REQUIRE(found.size() == wanted.size());
    if (one != found.end())
      FAIL_CHECK("element ", one - found.begin(), " is ", *one, ", not ", *other);
  }
}

void check_close(const Snapshot& actual, const Snapshot& expected, double tolerance) {
  for (const auto& field : expected) {
    CAPTURE(field.first);
    REQUIRE(actual.at(field.first).shape() == field.second.shape());
    const Numbers found = actual.at(field.first).to_vector();
    const Numbers wanted = field.second.to_vector();
    REQUIRE(found.size() == wanted.size());
    double scale = 1;
    for (double value : wanted) scale = std::max(scale, std::abs(value));
    std::size_t wrong = 0;
    while (wrong < wanted.size() && std::abs(found[wrong] - wanted[wrong]) <= tolerance * scale)
      ++wrong;
    CHECK_MESSAGE(wrong == wanted.size(), "element ", wrong, " is ", found[wrong % found.size()],
                  ", not ", wanted[wrong % found.size()]);
  }
}

std::string error_of(const std::function<void()>& work) {
  try {
    work();
  } catch (const Error& error) {
    return error.what();
  }
  return "no error";
}

std::string standard_error_of(const std::function<void()>& work) {
  const Scratch scratch;
  const std::string path = scratch.path() / "stderr";
  const int original = ::dup(STDERR_FILENO);
  const int file = ::creat(path.c_str(), 0600);
  ::dup2(file, STDERR_FILENO);
  const std::string error = error_of(work);
  ::dup2(original, STDERR_FILENO);
  ::close(file);
  ::close(original);
  CHECK(error == "no error");
  return read_file(path);
}

void check_mentions(const std::string& text, const std::vector<std::string>& parts) {
  for (const std::string& part : parts)
    CHECK_MESSAGE(text.find(part) != std::string::npos, "'", part, "' is not in: ", text);
}

std::vector<unsigned> seeds(unsigned count) {
  const char* chosen = std::getenv("TEST_SEEDS");
  const std::string range = chosen != nullptr ? chosen : "1:" + std::to_string(count);
  const auto first = static_cast<unsigned>(std::stoul(range));
  std::vector<unsigned> all(std::stoul(range.substr(range.find(':') + 1)) + 1 - first);
  std::iota(all.begin(), all.end(), first);
  return all;
}

}  // namespace pinion::testing
