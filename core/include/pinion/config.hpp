#pragma once

#include <cstdint>
#include <filesystem>
#include <limits>
#include <map>
#include <memory>
#include <optional>
#include <pinion/diagnostics.hpp>
#include <pinion/field_type.hpp>
#include <string>
#include <string_view>
#include <vector>

namespace pinion {

class Ranks;

enum class ExecutionMode : std::uint8_t { gpu, acc, cpu, threads, seq };
enum class Schedule : std::uint8_t { automatic, gpu, cpu };
enum class Tune : std::uint8_t { automatic, off, full };
enum class Partition : std::uint8_t { automatic, slabs, kernels, pencils };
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

/// Returns the mode as the `execution-mode` switch spells it, such as "gpu" or "threads".
std::string to_string(ExecutionMode mode);

/// The value that stands for every device in `Config::devices`.
inline constexpr unsigned all_devices = std::numeric_limits<unsigned>::max();

/// The settings of a runtime. Each member but `log_sink`, `pass_observer`, `origins` and `ranks` is
/// a switch of docs/reference/switches.md, with `_` for `-`. The defaults ignore the environment.
struct Config {
  bool thread_sharing = false;
  bool cpu_kernel_thread_sharing = false;
  /// The size of the shared thread pool. 0 means one thread for each core.
  unsigned scheduler_threads = 0;

  std::vector<ExecutionMode> execution_mode{ExecutionMode::gpu, ExecutionMode::acc,
                                            ExecutionMode::cpu, ExecutionMode::threads};
  bool report_execution_mode = false;
  /// The devices to use, by their numbers in `list_devices`. An empty list picks the best device.
  std::vector<unsigned> devices{};
  std::string platform_filter{};
  std::filesystem::path device_config{};
  /// The seconds that a device may take over one batch before it counts as failed.
  unsigned device_timeout = 300;
  Partition partition = Partition::automatic;
  /// The addresses of the workers, each as "HOST:PORT".
  std::vector<std::string> workers{};
  /// The folder of TLS certificates. An empty path means `pinion/certificates` in the user's
  /// configuration folder.
  std::filesystem::path certificates{};
  /// The seconds that a worker may be silent before it counts as lost.
  unsigned worker_timeout = 10;

  /// The precision of the whole circuit. Without a value, the circuit keeps its own.
  std::optional<Precision> precision{};
  bool fast_math = false;
  bool optimize = true;
  Schedule schedule = Schedule::automatic;
  /// The most steps that one launch computes. 0 leaves the choice to Pinion.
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

  /// The folder of the caches. An empty path means `pinion` in the user's cache folder.
  std::filesystem::path cache_dir{};
  bool delete_program_cache = false;

  bool print_source = false;
  bool print_assembly = false;
  bool print_optimized = false;
  bool dump_flags = false;
  std::vector<Topic> verbose{};
  unsigned max_layout_probed_fields = 100;
  bool verify_passes = false;

  /// Receives the log. Without a sink, the log goes to standard error.
  LogSink log_sink{};
  PassObserver pass_observer{};
  /// Where each switch's value came from, by the switch's name. `dump_flags` prints it.
  std::map<std::string, std::string> origins{};

  bool resident_kernels = true;
  bool fast_division = false;
  /// The most iterations that a loop without a count may take before it ends the simulation.
  unsigned max_iterations = 1'000'000;
  bool context_sharing = false;
  bool eager_build = false;
  /// The most bytes that the snapshots of a gradient may take. Without a value, Pinion chooses.
  std::optional<std::int64_t> gradient_memory{};

  bool mpi = false;
  /// An empty path means the library that suits the launcher.
  std::filesystem::path mpi_library{};
  /// The MPI job, for runtimes that share one. Without it, a runtime with `mpi` starts its own.
  std::shared_ptr<Ranks> ranks{};

  /// Sets a switch from text, as a flag does: `set("thread-sharing", "true")`.
  void set(std::string_view name, std::string_view value);
  /// Returns a switch's value as text.
  std::string get(std::string_view name) const;
};

struct SwitchInfo {
  std::string name;
  /// The syntax of the value, such as "N" or "FILE". It is empty for a boolean.
  std::string value_form;
  std::string effect;

  /// Returns the variable that sets the switch, such as "PINION_THREAD_SHARING".
  std::string environment_variable() const;
};

/// Lists every switch.
std::vector<SwitchInfo> switches();

}  // namespace pinion
