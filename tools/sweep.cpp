// Times a model's kernels in many tiles on a GPU, for `pinion-fit`.
//   pinion-sweep MODEL TILES out=FILE [NAME=VALUE | --SWITCH=VALUE]...
// Several sweeps may run at once if their files are in one folder: they compile in parallel, and
// take turns on the device.
#include <fmt/format.h>

#include <fstream>
#include <random>
#include <regex>

#include "actors/compile/compile.hpp"
#include "allocation/make_plan.hpp"
#include "apps/bench/arguments.hpp"
#include "apps/bench/timing.hpp"
#include "core/support/file_lock.hpp"
#include "opencl/generator/generator.hpp"
#include "opencl/queue/launcher.hpp"
#include "optimizer/tiling/tile_choice.hpp"
#include "tools/timings.hpp"

namespace pinion::tools {
namespace {

using optimizer::Kernel;
using optimizer::RatedTile;
using optimizer::Target;

/// Returns the kernels with which a circuit might step. Planning for slower memory, and without
/// stages, brings out those that the present weights reject.
std::vector<Kernel> stepping_kernels(const Circuit& circuit, const Target& target, Config config) {
  Target slow_memory = target;
  slow_memory.weights.memory_bytes_per_cycle /= 3;
  slow_memory.weights.cache_bytes_per_cycle *= 3;
  slow_memory.launch_seconds *= 10;
  config.resident_kernels = false;
  Config without_stages = config;
  without_stages.local_memory_merging = false;
  std::vector<Kernel> kernels;
  for (const Plan& plan : {allocation::make_plan(circuit, target, config, 8),
                           allocation::make_plan(circuit, slow_memory, config, 4),
                           allocation::make_plan(circuit, target, without_stages, 0)}) {
    for (const optimizer::Phase& phase : plan.circuit.phases) {
      for (const optimizer::Task& task : phase.tasks) {
        if (phase.steps == 0 || task.kind != optimizer::Task::launch) continue;
        const Kernel& kernel = plan.circuit.kernels[task.subject];
        const auto is_twin = [&](const Kernel& known) { return compute_the_same(known, kernel); };
        const bool is_minor = kernel.domain.size() < 2 || element_count(kernel.domain) < 1024;
        if (!is_minor && std::ranges::none_of(kernels, is_twin)) kernels.push_back(kernel);
      }
    }
  }
  return kernels;
}

/// Returns the best tile of each of the most promising patches, and then random tiles that promise
/// at most twice the best time.
std::vector<RatedTile> tiles_to_time(std::vector<RatedTile> all, std::size_t count) {
  const double limit = 2 * all.at(0).seconds;
  std::erase_if(all, [&](const RatedTile& rated) { return rated.seconds > limit; });
  std::set<std::tuple<Shape, bool, bool, std::int64_t>> seen;
  std::vector<RatedTile> chosen;
  std::vector<RatedTile> others;
  for (const RatedTile& rated : all) {
    const bool is_new = seen.emplace(rated.tile.cells, rated.tile.shuffles, rated.tile.prefetches,
                                     element_count(rated.tile.items))
                            .second;
    (is_new && 3 * chosen.size() < 2 * count ? chosen : others).push_back(rated);
  }
  std::ranges::sample(others, std::back_inserter(chosen),
                      std::ssize(chosen) < std::int64_t(count) ? count - chosen.size() : 0,
                      std::mt19937(1));
  return chosen;
}

class KernelTimer {
 public:
  KernelTimer(cl::Device device, const Target& target, std::filesystem::path lock)
      : device_(std::move(device)), target_(target), lock_(std::move(lock)) {}

  /// Times one kernel in each tile. All are compiled before the device is taken.
  std::vector<Timing> time(Kernel kernel, const std::vector<RatedTile>& tiles) {
    std::vector<Kernel> variants;
    std::vector<cl::Program> programs;
    for (const RatedTile& rated : tiles) {
      kernel.tile = rated.tile;
      variants.push_back(kernel);
      programs.emplace_back(context_, opencl::generate({&kernel}, target_));
      programs.back().build(
          target_.has_ptx ? "-cl-fp32-correctly-rounded-divide-sqrt -cl-nv-verbose" : "");
    }
    const FileLock turn(lock_, FileLock::wait);
    std::vector<cl::Buffer> buffers;
    for (const Shape& shape : kernel.plane_shapes) buffers.push_back(filled_buffer(shape));
    std::vector<Timing> timings;
    for (std::size_t k = 0; k < variants.size(); ++k) {
      Plan plan;
      plan.circuit = {.target = target_, .kernels = {variants[k]}};
      timings.push_back({.plan = serialise(plan),
                         .seconds = seconds_of(programs[k], variants[k], buffers),
                         .registers = registers_of(programs[k])});
    }
    return timings;
  }

 private:
  /// Equal values would send divisions down their slow path, and let the clock run faster than it
  /// does on real data.
  cl::Buffer filled_buffer(const Shape& shape) {
    const auto bytes = static_cast<std::size_t>(target_.buffer_bytes(shape));
    cl::Buffer buffer(context_, CL_MEM_READ_WRITE, bytes);
    std::vector<float> values(std::min<std::size_t>(bytes / 4, 100'004));
    for (float& value : values) value = std::uniform_real_distribution<float>(1, 1.2F)(random_);
    queue_.enqueueWriteBuffer(buffer, CL_TRUE, 0, 4 * values.size(), values.data());
    for (std::size_t filled = 4 * values.size(); filled < bytes; filled *= 2)
      queue_.enqueueCopyBuffer(buffer, buffer, 0, filled, std::min(filled, bytes - filled));
    return buffer;
  }

  double seconds_of(const cl::Program& program, const Kernel& kernel,
                    const std::vector<cl::Buffer>& buffers) {
    opencl::Launcher launcher(program, kernel, device_);
    launcher.warm_up(queue_, buffers[0], target_.precision);
    for (cl_uint k = 0; k < buffers.size(); ++k) {
      if (k >= kernel.by_value.size() || !kernel.by_value[k])
        launcher.built().setArg(k, buffers[k]);
    }
    std::vector<cl::Event> events(7);
    for (cl::Event& event : events) launcher.launch(queue_, 0, launcher.whole(), nullptr, &event);
    queue_.finish();
    std::vector<double> seconds;
    seconds.reserve(events.size());
    for (const cl::Event& event : events)
      seconds.push_back(1e-9 *
                        static_cast<double>(event.getProfilingInfo<CL_PROFILING_COMMAND_END>() -
                                            event.getProfilingInfo<CL_PROFILING_COMMAND_START>()));
    return bench::quantile(seconds, 0.5);
  }

  double registers_of(const cl::Program& program) const {
    const std::string log = program.getBuildInfo<CL_PROGRAM_BUILD_LOG>(device_);
    std::smatch match;
    return std::regex_search(log, match, std::regex("Used ([0-9]+) registers"))
               ? std::stod(match[1])
               : 0;
  }

  cl::Device device_;
  Target target_;
  std::filesystem::path lock_;
  std::mt19937 random_;
  cl::Context context_{device_};
  cl::CommandQueue queue_{context_, device_, CL_QUEUE_PROFILING_ENABLE};
};

void sweep(bench::Arguments arguments) {
  const std::filesystem::path out = arguments.take("out", "sweep.timings");
  const Circuit circuit = arguments.circuit();
  const actors::Compiled compiled = actors::compile(circuit, arguments.config);
  const Target& target = compiled.plan->circuit.target;
  KernelTimer timer(compiled.candidate.device.value().handle->device, target,
                    out.parent_path() / "device");
  std::ofstream file(out, std::ios::binary);
  cereal::PortableBinaryOutputArchive archive(file);
  for (int number = 0; const Kernel& kernel : stepping_kernels(circuit, target, arguments.config)) {
    const std::vector<RatedTile> tiles = rate_tiles(kernel, target);
    for (Timing& timing : timer.time(kernel, tiles_to_time(tiles, arguments.count))) {
      timing.model = out.stem();
      timing.kernel = number;
      archive(timing);
    }
    file.flush();
    ++number;
  }
}

}  // namespace
}  // namespace pinion::tools

int main(int argc, char** argv) { return pinion::bench::run(argc, argv, pinion::tools::sweep); }
