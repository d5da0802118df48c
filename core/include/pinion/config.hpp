#pragma once

#include <cstdint>
#include <filesystem>
#include <limits>
#include <map>
#include <optional>
#include <pinion/diagnostics.hpp>
#include <pinion/field_type.hpp>
#include <string>
#include <string_view>
#include <vector>

namespace pinion {

enum class ExecutionMode : std::uint8_t { gpu, acc, cpu, threads, seq };
enum class Schedule : std::uint8_t { automatic, gpu, cpu };
enum class Tune : std::uint8_t { automatic, off, full };
enum class Partition : std::uint8_t { automatic, slabs, kernels };
enum class Topic : std::uint8_t {
  optimizer,
  opencl_devices,
  profiler,
  kernel_merging,
  code_generator,
  opencl_platform,
  opencl_resources,
  user_operators,
  user_expressions,
  debugger
};

/// "gpu", "threads", ...
std::string to_string(ExecutionMode mode);

/// In `Config::devices`, it stands for every device.
inline constexpr unsigned all_devices = std::numeric_limits<unsigned>::max();

/// How a runtime works. Each member but the last three is a switch of docs/switches.md, with `_`
/// for `-`. The defaults ignore the environment.
struct Config {
  bool thread_sharing = false;
  bool cpu_kernel_thread_sharing = false;
  /// 0 is one for each core.
  unsigned scheduler_threads = 0;

  std::vector<ExecutionMode> execution_mode{ExecutionMode::gpu, ExecutionMode::acc,
                                            ExecutionMode::cpu, ExecutionMode::threads};
  bool report_execution_mode = false;
  /// Numbers from `list_devices`. Empty picks the best.
  std::vector<unsigned> devices{};
  std::string platform_filter{};
  std::filesystem::path device_config{};
  /// In seconds.
  unsigned device_timeout = 300;
  Partition partition = Partition::automatic;
  /// Each is "HOST:PORT".
  std::vector<std::string> workers{};
  /// Empty is `pinion/certificates` in the user's configuration folder.
  std::filesystem::path certificates{};
  /// In seconds.
  unsigned worker_timeout = 10;

  /// Empty keeps the circuit's own.
  std::optional<Precision> precision{};
  bool fast_math = false;
  bool optimize = true;
  Schedule schedule = Schedule::automatic;
  /// 0 leaves the choice to Pinion.
  unsigned steps_per_launch = 0;
  Tune tune = Tune::automatic;
  bool local_memory_merging = true;
  bool project_frame_merging = true;
  bool back_project_frame_merging = true;
  bool filter_adjoint_merging = true;
  bool fast_project_frame = true;
  bool buffer_sharing = true;
  bool out_of_order_execution = false;
  bool check_user_operators = true;
  bool check_legacy_buffer_sharing = false;
  bool check_legacy_reshape = false;
  bool allow_user_kernels = false;
  bool enable_doubles = false;
  bool enable_atomic32 = false;
  bool enable_atomic64 = false;
  bool enable_byte_writes = false;

  bool profile = false;
  unsigned profile_size = 10000;
  bool dump_profile_on_execution = false;
  bool dump_profiles_on_exit = false;
  std::filesystem::path trace{};

  /// Empty is `pinion` in the user's cache folder.
  std::filesystem::path cache_dir{};
  bool delete_program_cache = false;

  bool print_source = false;
  bool print_assembly = false;
  bool print_optimized = false;
  bool dump_flags = false;
  std::vector<Topic> verbose{};
  unsigned max_layout_probed_fields = 100;

  /// Without one, the log goes to standard error.
  LogSink log_sink{};
  PassObserver pass_observer{};
  /// Where switches came from, by name, for `dump_flags`.
  std::map<std::string, std::string> origins{};

  /// Sets a switch from text, as a flag does: `set("thread-sharing", "true")`.
  void set(std::string_view name, std::string_view value);
  /// A switch's value as text.
  std::string get(std::string_view name) const;
};

struct SwitchInfo {
  std::string name;
  /// How the value is written. Empty for a boolean.
  std::string value_form;
  std::string effect;

  /// "PINION_THREAD_SHARING"
  std::string environment_variable() const;
};

/// Every switch.
std::vector<SwitchInfo> switches();

}  // namespace pinion
