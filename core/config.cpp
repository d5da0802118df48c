#include <algorithm>
#include <charconv>
#include <cmath>
#include <functional>
#include <pinion/config.hpp>

#include "core/support/messages.hpp"
#include "core/support/text.hpp"

namespace pinion {
namespace {

using Words = std::vector<std::string>;

// The spellings of each enum, in the order of its values.
Words spellings(ExecutionMode /*of*/) { return {"gpu", "acc", "cpu", "threads", "seq"}; }
Words spellings(Schedule /*of*/) { return {"auto", "gpu", "cpu"}; }
Words spellings(Tune /*of*/) { return {"auto", "off", "full"}; }
Words spellings(Partition /*of*/) { return {"auto", "slabs", "kernels", "pencils"}; }
Words spellings(Topic /*of*/) {
  return {"optimizer",        "opencl-devices",  "profiler",         "kernel-merging",
          "code-generator",   "opencl-platform", "opencl-resources", "user-operators",
          "user-expressions", "debugger"};
}
Words spellings(Precision /*of*/) { return {"f32", "f64"}; }

std::size_t choose(std::string_view text, const Words& words) {
  const auto found = std::ranges::find(words, lowercase(text));
  if (found == words.end())
    reject("'{}' is not a valid value{}{}", text, typography_in(text), suggestion(text, words));
  return found - words.begin();
}

void parse(std::string_view text, std::string& value) { value = text; }
void parse(std::string_view text, std::filesystem::path& value) { value = text; }
void parse(std::string_view text, bool& value) {
  value = choose(text, {"false", "true", "0", "1", "no", "yes", "off", "on"}) % 2 == 1;
}
void parse(std::string_view text, unsigned& value) {
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  if (error != std::errc{} || end != text.end())
    reject("'{}' is not a whole number from 0 to 2^32 - 1{}", text, typography_in(text));
}
/// The switches' only 64-bit numbers are sizes, such as "8GiB" or "500 MB".
void parse(std::string_view text, std::int64_t& bytes) {
  double number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  const Words units{"b", "kib", "mib", "gib", "tib", "",   "k", "m",
                    "g", "t",   "b",   "kb",  "mb",  "gb", "tb"};
  const auto place =
      std::ranges::find(units, lowercase(trimmed({end, text.end()}))) - units.begin();
  number *= std::pow(place < 10 ? 1024 : 1000, place % 5);
  if (error != std::errc{} || place == std::ssize(units) || !(number >= 0 && number < 0x1p62))
    reject("'{}' is not a size, such as 512MiB or 8GiB{}", text, typography_in(text));
  bytes = static_cast<std::int64_t>(number);
}
template <class Enum>
requires std::is_enum_v<Enum>
void parse(std::string_view text, Enum& value) {
  const bool is_alias = std::is_same_v<Enum, ExecutionMode> && lowercase(text) == "jtp";
  value = static_cast<Enum>(choose(is_alias ? "threads" : text, spellings(value)));
}
template <class T>
void parse(std::string_view text, std::optional<T>& value) {
  value.reset();
  if (!text.empty()) parse(text, value.emplace());
}
template <class T>
void parse(std::string_view text, std::vector<T>& values) {
  values.clear();
  while (!text.empty()) {
    const std::size_t length = std::min(text.find(','), text.size());
    parse(trimmed(text.substr(0, length)), values.emplace_back());
    text.remove_prefix(std::min(length + 1, text.size()));
  }
}

std::string show(const std::string& value) { return value; }
std::string show(const std::filesystem::path& value) { return value.string(); }
std::string show(bool value) { return value ? "true" : "false"; }
std::string show(unsigned value) { return fmt::to_string(value); }
std::string show(std::int64_t value) { return fmt::to_string(value); }
template <class Enum>
requires std::is_enum_v<Enum> std::string show(Enum value) {
  return spellings(value).at(static_cast<std::size_t>(value));
}
template <class T>
std::string show(const std::optional<T>& value) {
  return value ? show(*value) : "";
}
template <class T>
std::string show(const std::vector<T>& values) {
  std::string text;
  for (const T& value : values) text += (text.empty() ? "" : ",") + show(value);
  return text;
}

struct Switch {
  SwitchInfo info;
  std::function<void(Config&, std::string_view)> set;
  std::function<std::string(const Config&)> get;
};

template <class T>
Switch row(T Config::*member, SwitchInfo info) {
  return {std::move(info),
          [=](Config& config, std::string_view text) {
            T value{};
            parse(text, value);
            config.*member = std::move(value);
          },
          [=](const Config& config) { return show(config.*member); }};
}

/// Makes a switch that takes a count from 1 to `max_count`, or "auto", which is stored as 0.
Switch count_row(unsigned Config::*member, unsigned max_count, SwitchInfo info) {
  return {
      std::move(info),
      [=](Config& config, std::string_view text) {
        unsigned count = 0;
        if (lowercase(text) != "auto") {
          parse(text, count);
          if (count < 1 || count > max_count)
            reject("{} is out of range; use 1 to {}, or auto", count, max_count);
        }
        config.*member = count;
      },
      [=](const Config& config) { return config.*member == 0 ? "auto" : show(config.*member); }};
}

/// Makes a switch that takes a count of 1 or more.
Switch size_row(unsigned Config::*member, SwitchInfo info) {
  Switch plain = row(member, std::move(info));
  plain.set = [=](Config& config, std::string_view text) {
    unsigned size = 0;
    parse(text, size);
    if (size == 0) reject("0 is out of range; use 1 or more");
    config.*member = size;
  };
  return plain;
}

Switch devices_row(SwitchInfo info) {
  const std::vector all{all_devices};
  return {
      std::move(info),
      [=](Config& config, std::string_view text) {
        std::vector<unsigned> numbers = all;
        try {
          if (lowercase(text) != "all") parse(text, numbers);
        } catch (const InputError& error) {
          reject("{}; use the numbers of `pinion devices`, or all", error.what());
        }
        config.devices = numbers;
      },
      [=](const Config& config) { return config.devices == all ? "all" : show(config.devices); }};
}

const std::vector<Switch>& table() {
  static const std::vector<Switch> rows{
      row(&Config::thread_sharing, {"thread-sharing", "",
                                    "The supervisor and device actors share the scheduler's "
                                    "threads, instead of having one each."}),
      row(&Config::cpu_kernel_thread_sharing,
          {"cpu-kernel-thread-sharing", "",
           "The same for the actors of CPU kernels, sensors, actuators and subscriptions."}),
      count_row(&Config::scheduler_threads, 4096,
                {"scheduler-threads", "N",
                 "The size of the shared pool of threads; auto is one for each core."}),
      row(&Config::execution_mode,
          {"execution-mode", "MODE,...",
           "Where to run, tried in order: gpu, acc and cpu are kinds of OpenCL device; threads (or "
           "jtp) and seq run the reference interpreter on the host."}),
      row(&Config::report_execution_mode,
          {"report-execution-mode", "", "Says where each kernel runs."}),
      devices_row({"devices", "N,...|all",
                   "This machine's devices to use, by their numbers in `pinion devices`. The "
                   "default is the best one, or none if there are workers."}),
      row(&Config::platform_filter,
          {"platform-filter", "TEXT",
           "Use only OpenCL platforms with this text in their name or vendor, in any case."}),
      row(&Config::device_config,
          {"device-config", "FILE",
           "Chooses devices, build flags and the settings of kernels, in the format of SG++."}),
      row(&Config::device_timeout, {"device-timeout", "SECONDS",
                                    "An OpenCL device that takes longer over one batch of work "
                                    "counts as failed. 0 waits for ever."}),
      row(&Config::partition,
          {"partition", "auto|slabs|pencils|kernels",
           "How several devices share a circuit: each takes a slab of the grid, a part of a slab, "
           "or whole kernels. auto takes what promises to be fastest, which without `mpi` may be "
           "one device."}),
      row(&Config::workers,
          {"workers", "HOST:PORT,...", "Uses the devices that `pinion worker` offers there."}),
      row(&Config::mpi,
          {"mpi", "",
           "Runs on all ranks that mpirun or srun has started. Each lends one device, picked by "
           "its rank on its machine, or else those that `devices` names."}),
      row(&Config::mpi_library,
          {"mpi-library", "FILE",
           "The shared library of Open MPI, or of MPICH or a relative, for `mpi` to load. "
           "The default is the one that suits the launcher."}),
      row(&Config::certificates,
          {"certificates", "FOLDER",
           "The folder that `pinion certificates` made, which workers and their clients both need. "
           "The default is `pinion/certificates` in $XDG_CONFIG_HOME or ~/.config."}),
      size_row(&Config::worker_timeout,
               {"worker-timeout", "SECONDS",
                "A worker or a rank that is silent for so long counts as lost, and a TLS "
                "handshake that takes so long is ended."}),
      row(&Config::precision, {"precision", "f32|f64",
                               "The precision of the whole circuit. Without it, the model's own, "
                               "then the device config's, and else f32."}),
      row(&Config::fast_math, {"fast-math", "",
                               "Lets the OpenCL compiler use relaxed maths and flush subnormals. "
                               "Results then depend on the schedule."}),
      row(&Config::max_iterations,
          {"max-iterations", "N",
           "A `while` loop that takes more iterations than this ends the run with an error."}),
      row(&Config::fast_division,
          {"fast-division", "",
           "Lets the device divide and take square roots in f32 to OpenCL's 2.5 and 3 ulp, as JAX "
           "and PyTorch do on a GPU, instead of rounding correctly. Results may then depend on the "
           "schedule."}),
      row(&Config::optimize,
          {"optimize", "",
           "false turns off fusion and the other passes, and makes every named field readable."}),
      row(&Config::schedule, {"schedule", "auto|gpu|cpu",
                              "The shape of generated kernels. auto follows the kind of device; "
                              "the others are for testing."}),
      count_row(&Config::steps_per_launch, 1U << 30,
                {"steps-per-launch", "N",
                 "The most steps that one kernel launch computes; 1 turns time blocking off."}),
      row(&Config::resident_kernels,
          {"resident-kernels", "",
           "Joins small kernels, and the steps of a small grid, into one launch."}),
      row(&Config::tune,
          {"tune", "auto|off|full",
           "full times candidate kernels before the first step, and remembers the winner. auto "
           "does so once a run has stepped for two minutes. off uses the cost model alone."}),
      row(&Config::local_memory_merging,
          {"local-memory-merging", "",
           "Fuses work into and out of kernels that use local memory: chains of stencils, time "
           "blocking, and the operands of reductions."}),
      row(&Config::project_frame_merging, {"project-frame-merging", "",
                                           "Merges `project_frame` with its `block_reduce_sum`, so "
                                           "that the unsummed planes are never stored."}),
      row(&Config::back_project_frame_merging,
          {"back-project-frame-merging", "", "The same for `back_project_frame`."}),
      row(&Config::filter_adjoint_merging,
          {"filter-adjoint-merging", "", "The same for the two filter adjoints."}),
      row(&Config::fast_project_frame, {"fast-project-frame", "",
                                        "A merged projection or back-projection computes up to 16 "
                                        "output planes in each work-group."}),
      row(&Config::buffer_sharing,
          {"buffer-sharing", "",
           "Intermediate fields that are never alive together share device memory."}),
      row(&Config::gradient_memory,
          {"gradient-memory", "SIZE",
           "The most memory for the snapshots of a gradient, such as 8GiB. Less means more steps "
           "are computed again. The default fits the device."}),
      row(&Config::eager_build,
          {"eager-build", "",
           "Builds all kernels at the launch, so that no later request waits for the compiler."}),
      row(&Config::context_sharing,
          {"context-sharing", "",
           "A runtime's simulations share each device's OpenCL context. They start faster, and "
           "pass stored arrays on the device, but a fault of the driver in one can end them all."}),
      row(&Config::out_of_order_execution,
          {"out-of-order-execution", "",
           "Launches kernels on an out-of-order queue, where each waits only for those whose "
           "results it reads, and shares buffers to match."}),
      row(&Config::check_user_operators, {"check-user-operators", "",
                                          "Warns when one CPU operator object is applied twice, "
                                          "since the two can run at the same time."}),
      row(&Config::check_legacy_buffer_sharing,
          {"check-legacy-buffer-sharing", "",
           "Warns of each CPU kernel to which Cog 4.1.47 to 4.3.5 could give a buffer that was "
           "still in use."}),
      row(&Config::check_legacy_reshape,
          {"check-legacy-reshape", "",
           "Warns of each `reshape` for which Cog before 4.3 gave another answer."}),
      row(&Config::allow_user_kernels, {"allow-user-kernels", "",
                                        "Lets a model file run its own OpenCL C. That is native "
                                        "code: allow it only for models that you trust."}),
      row(&Config::enable_doubles,
          {"enable-doubles", "",
           "Requires `cl_khr_fp64` of the device, and enables it in user kernels."}),
      row(&Config::enable_atomic32,
          {"enable-atomic32", "", "The same for the four extensions of 32-bit atomics."}),
      row(&Config::enable_atomic64,
          {"enable-atomic64", "", "The same for the two extensions of 64-bit atomics."}),
      row(&Config::enable_byte_writes,
          {"enable-byte-writes", "", "The same for `cl_khr_byte_addressable_store`."}),
      row(&Config::profile, {"profile", "",
                             "Prints the times of the kernels, slowest first, every `profile-size` "
                             "steps and at the end."}),
      size_row(&Config::profile_size,
               {"profile-size", "N", "The steps between two reports of `profile`."}),
      row(&Config::dump_profile_on_execution,
          {"dump-profile-on-execution", "",
           "Prints the times of the kernels after each call that steps."}),
      row(&Config::dump_profiles_on_exit,
          {"dump-profiles-on-exit", "",
           "Prints the times of the kernels and of the build when a simulation ends."}),
      row(&Config::trace,
          {"trace", "FILE",
           "Writes a trace that Perfetto opens, with a track for each actor and queue."}),
      row(&Config::cache_dir, {"cache-dir", "FOLDER",
                               "Where compiled programs and tuning results are kept. Without it, "
                               "`pinion` in $XDG_CACHE_HOME or ~/.cache."}),
      row(&Config::delete_program_cache, {"delete-program-cache", "",
                                          "Empties the program cache, so that every program is "
                                          "rebuilt, and shows the compiler's log."}),
      row(&Config::print_source,
          {"print-source", "", "Prints the OpenCL C of each program that is built."}),
      row(&Config::print_assembly, {"print-assembly", "",
                                    "Prints what the driver makes of each program: PTX, or else "
                                    "its binary in hexadecimal."}),
      row(&Config::print_optimized,
          {"print-optimized", "", "Prints the optimized circuit, kernel by kernel."}),
      row(&Config::dump_flags,
          {"dump-flags", "", "Prints each switch, its value and where that came from."}),
      row(&Config::verbose, {"verbose", "TOPIC,...",
                             "Explains decisions: optimizer, kernel-merging, code-generator, "
                             "opencl-platform, opencl-devices, opencl-resources, user-operators, "
                             "user-expressions, profiler, debugger."}),
      size_row(&Config::max_layout_probed_fields,
               {"max-layout-probed-fields", "N",
                "The most fields that the viewer shows at once, on its page and in its graph."}),
      row(&Config::verify_passes,
          {"verify-passes", "",
           "Checks the circuit after each pass of the compiler, and names a pass that breaks it."}),
  };
  return rows;
}

const Switch& find_switch(std::string_view name) {
  Words names;
  for (const Switch& candidate : table()) {
    if (candidate.info.name == name) return candidate;
    names.push_back(candidate.info.name);
  }
  reject("there is no switch '{}'{}{}", name, typography_in(name), suggestion(name, names));
}

}  // namespace

std::string to_string(ExecutionMode mode) { return show(mode); }

void Config::set(std::string_view name, std::string_view value) {
  const Switch& found = find_switch(name);
  with_context(name, [&] { found.set(*this, trimmed(value)); });
}

std::string Config::get(std::string_view name) const { return find_switch(name).get(*this); }

std::string SwitchInfo::environment_variable() const {
  std::string variable = "PINION_";
  for (const char c : name)
    variable += c == '-' ? '_' : static_cast<char>(c >= 'a' ? c - 'a' + 'A' : c);
  return variable;
}

std::vector<SwitchInfo> switches() {
  std::vector<SwitchInfo> infos;
  for (const Switch& entry : table()) infos.push_back(entry.info);
  return infos;
}

}  // namespace pinion
