// The members of `RunOptions`, which find the mistakes that show without a model.
#include <cmath>

#include "core/io/writing/saver.hpp"
#include "core/support/count.hpp"
#include "core/support/messages.hpp"
#include "runner/paths.hpp"

namespace pinion {
namespace runner {
namespace {

void check_count(std::optional<std::int64_t> count, std::int64_t min, const std::string& what) {
  if (count && (*count < min || *count > max_step_count))
    reject("{} must be from {} to 2^53, but is {}", what, min, *count);
}

void check_spec(const OutputSpec& spec, const RunOptions& options) {
  const std::string output = fmt::format("the output of '{}'", spec.field);
  check_count(spec.every, 1, "the interval of " + output);
  if (spec.every && spec.every_time)
    reject("{} has an interval in steps, and one of the clock too; give only one", output);
  if (spec.every_time && !(*spec.every_time > 0 && std::isfinite(*spec.every_time)))
    reject("the interval of {} must be above 0 and finite, but is {}", output, *spec.every_time);
  if (spec.compression < 0 || spec.compression > 9)
    reject("{} needs a level of compression from 0 to 9, but has {}", output, spec.compression);
  if (!(spec.frames_per_second >= 0.01 && spec.frames_per_second <= 1000))
    reject("{} needs 0.01 to 1000 frames a second, but has {}", output, spec.frames_per_second);
  if (spec.receive && !spec.path.empty())
    reject("{} has both a path and a function to receive it; make it two outputs", output);
  if (is_printed(spec) && !options.print) {
    reject("{} has nowhere to go; give it a path or a function to receive it, or set {}", output,
           option_name(options, "print"));
  }
}

}  // namespace

}  // namespace runner

bool RunOptions::Output::is_picture() const {
  return !path.empty() && io::is_picture(io::Destination(path).format);
}

void RunOptions::check() const {
  const auto name = [&](const std::string& member) { return runner::option_name(*this, member); };
  runner::check_count(steps, 0, name("steps"));
  if (end_time && !std::isfinite(*end_time))
    reject("{} must be finite, but is {}", name("end_time"), *end_time);
  if (until) runner::check_count(until->every, 1, "the interval of " + name("until"));
  runner::check_count(checkpoint.every, 1, "the interval of " + name("checkpoint"));
  if (checkpoint.every && !checkpoint.path)
    reject("{} has an interval, but no path", name("checkpoint"));
  for (const Output& output : outputs) runner::check_spec(output, *this);
  runner::check_paths(*this, {});
}

}  // namespace pinion
