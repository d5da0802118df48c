#include "opencl/device/program.hpp"

#include <algorithm>
#include <charconv>
#include <chrono>
#include <limits>

#include "core/support/files.hpp"
#include "core/support/messages.hpp"
#include "core/support/stopwatch.hpp"
#include "opencl/device/extensions.hpp"

namespace pinion::opencl {
namespace {

/// Renumbers a log's lines to match the user's file, since NVIDIA's compiler ignores #line.
std::string with_user_line_numbers(std::string log, const std::string& file_name,
                                   std::int64_t lines_before) {
  constexpr std::string_view mark = "<kernel>:";
  for (std::size_t at = log.find(mark); at != std::string::npos; at = log.find(mark, at + 1)) {
    std::int64_t line = 0;
    const char* end = std::from_chars(&log[at + mark.size()], log.data() + log.size(), line).ptr;
    if (line > lines_before)
      log.replace(at, end - &log[at], fmt::format("{}:{}", file_name, line - lines_before));
  }
  return log;
}

/// Returns the build log, or an empty string: a driver may have no log after a failure.
std::string log_of(const cl::Program& program, const cl::Device& device) {
  try {
    return program.getBuildInfo<CL_PROGRAM_BUILD_LOG>(device);
  } catch (const cl::Error&) {
    return {};
  }
}

/// Returns the program's binary, or an empty string if the driver has none.
std::string binary_of(const cl::Program& program) {
  try {
    const std::vector<unsigned char> binary = program.getInfo<CL_PROGRAM_BINARIES>().at(0);
    return {binary.begin(), binary.end()};
  } catch (const std::exception&) {
    return {};
  }
}

std::string assembly_of(const cl::Program& program) {
  constexpr std::size_t bytes_per_line = 48;
  const std::string binary = binary_of(program);
  std::string text = binary.substr(0, binary.find('\0'));
  if (text.find(".version") != std::string::npos) return text;
  text = fmt::format("the driver gives a binary of {} bytes, and no assembly:", binary.size());
  for (std::size_t at = 0; at < binary.size(); ++at)
    text += fmt::format("{}{:02x}", at % bytes_per_line == 0 ? "\n" : "", std::uint8_t(binary[at]));
  return text;
}

}  // namespace

ProgramBuilder::ProgramBuilder(cl::Context context, Device device, Config config, Log log)
    : context_(std::move(context)),
      device_(std::move(device)),
      config_(std::move(config)),
      log_(std::move(log)) {}

ProgramBuilder::~ProgramBuilder() {
  // A CPU's driver compiles a program again to produce its binary, which for this much source takes
  // half a second. Its own cache has the others.
  std::size_t room =
      device_.info.kind == ExecutionMode::cpu ? 48 << 10 : std::numeric_limits<std::size_t>::max();
  for (const auto& [key, program] : new_programs_) {
    if (key.size() > room) continue;
    room -= key.size();
    if (const std::string binary = binary_of(program); !binary.empty()) cache_.store(key, binary);
  }
}

bool ProgramBuilder::shows_log(const KernelSettings& settings) const {
  return settings.shows_log || config_.delete_program_cache;
}

std::string ProgramBuilder::options_for(const KernelSettings& settings) const {
  // Without -w, PoCL prints warnings on the host's standard error.
  std::string options = shows_log(settings) ? "" : "-w ";
  if (config_.fast_math) {
    options += "-cl-fast-relaxed-math -cl-denorms-are-zero ";
  } else if (!config_.fast_division && (handle().getInfo<CL_DEVICE_SINGLE_FP_CONFIG>() &
                                        CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT) != 0) {
    options += "-cl-fp32-correctly-rounded-divide-sqrt ";
  }
  return options + settings.flags;
}

cl::Program ProgramBuilder::build(const std::string& source, const std::string& kernel) {
  const KernelSettings& own = kernel.empty() ? settings().common : settings().of(kernel);
  const std::string text = write_or_reuse_source(source, kernel, own);
  if (config_.print_source) log_.print(text);
  const std::string options = options_for(own);
  const std::string key = device_.identity() + options + '\n' + text;

  const Stopwatch stopwatch;
  const std::optional<cl::Program> cached =
      shows_log(own) ? std::nullopt : load_cached(key, options);
  cl::Program program = cached ? *cached : (new_programs_[key] = compile(text, options));
  if (shows_log(own) || log_.explains(Topic::opencl_platform)) {
    const std::string subject =
        fmt::format("{} from {} in {:.3f} s", kernel.empty() ? "a program" : kernel,
                    cached ? "the cache" : "source", stopwatch.seconds());
    log_.print(describe_build(subject, handle(), options, log_of(program, handle())));
  }
  if (config_.print_assembly) log_.print(assembly_of(program));
  return program;
}

std::optional<cl::Program> ProgramBuilder::load_cached(const std::string& key,
                                                       const std::string& options) const {
  const std::optional<std::string> binary = cache_.find(key);
  if (!binary) return std::nullopt;
  try {
    cl::Program program(context_, {handle()},
                        cl::Program::Binaries{{binary->begin(), binary->end()}});
    program.build(options.c_str());
    return program;
  } catch (const cl::Error&) {
    return std::nullopt;  // The driver rejects the binary, so it is rebuilt from source.
  }
}

cl::Program ProgramBuilder::compile(const std::string& source, const std::string& options) const {
  // Making the source unique bypasses the driver's own cache.
  const auto now = std::chrono::system_clock::now().time_since_epoch().count();
  cl::Program program(context_, config_.delete_program_cache
                                    ? fmt::format("{}\ntypedef int built_at_{};\n", source, now)
                                    : source);
  try {
    program.build(options.c_str());
  } catch (const cl::Error& error) {
    throw Error(fmt::format(
        "the OpenCL compiler of {} failed with {}, given the options '{}'; the print-source switch "
        "shows the program. Its log:\n{}",
        device_.info.name, status_name(error.err()), options, log_of(program, handle())));
  }
  return program;
}

cl::Program ProgramBuilder::build_user_kernel(const std::string& preamble,
                                              const GpuKernel& kernel) const {
  std::string name = kernel.file_name;
  std::ranges::replace_if(
      name, [](char c) { return c == '"' || c == '\\' || c == '\n'; }, '_');
  const std::string head =
      fmt::format("{}{}#line 1 \"{}\"\n", extension_pragmas(config_), preamble, name);
  const KernelSettings& own = settings().of(kernel.entry);
  const std::string source = write_or_reuse_source(head + kernel.source + '\n', kernel.entry, own);
  if (config_.print_source) log_.print(source);

  cl::Program program(context_, source);
  const std::string options = options_for(own) + " -cl-kernel-arg-info";
  const std::string log =
      compile_user_program(program, handle(), options, name, std::ranges::count(head, '\n'));
  if (shows_log(own) || log_.explains(Topic::opencl_platform))
    log_.print(describe_build(kernel.entry, handle(), options, log));
  if (config_.print_assembly) log_.print(assembly_of(program));
  return program;
}

std::string write_or_reuse_source(const std::string& source, const std::string& kernel,
                                  const KernelSettings& settings) {
  // The prefix keeps this file from replacing the one that a user's kernel came from.
  const std::filesystem::path path = "pinion_" + kernel + ".cl";
  if (settings.reuses_source && (std::filesystem::exists(path) || !settings.writes_source))
    return with_context("REUSE_SOURCE", [&] { return read_file(path); });
  if (settings.writes_source) with_context("WRITE_SOURCE", [&] { write_file(path, source); });
  return source;
}

std::string compile_user_program(cl::Program& program, const cl::Device& device,
                                 const std::string& options, const std::string& file_name,
                                 std::int64_t lines_before) {
  const auto log = [&] {
    return with_user_line_numbers(log_of(program, device), file_name, lines_before);
  };
  try {
    program.build({device}, options.c_str());
  } catch (const cl::Error& error) {
    reject("{} does not compile for {} ({}):\n{}", file_name, device.getInfo<CL_DEVICE_NAME>(),
           status_name(error.err()), log());
  }
  return log();
}

cl::Kernel find_kernel(cl::Program program, const std::string& name, const std::string& file_name) {
  std::vector<cl::Kernel> kernels;
  program.createKernels(&kernels);
  std::vector<std::string> names;
  for (const cl::Kernel& kernel : kernels) {
    names.push_back(kernel.getInfo<CL_KERNEL_FUNCTION_NAME>());
    if (names.back() == name) return kernel;
  }
  reject("{} has no kernel called '{}'{}", file_name, name, suggestion(name, names));
}

std::string describe_build(const std::string& subject, const cl::Device& device,
                           const std::string& options, const std::string& log) {
  return fmt::format("built {} for {}, with the options '{}'; the compiler's log:\n{}", subject,
                     device.getInfo<CL_DEVICE_NAME>(), options, log);
}

}  // namespace pinion::opencl
