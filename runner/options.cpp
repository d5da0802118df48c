#include "runner/options.hpp"

#include <algorithm>

#include "core/io/saver.hpp"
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

std::string option_name(const RunOptions& options, const std::string& member) {
  const auto given = options.option_names.find(member);
  if (given != options.option_names.end()) return given->second;
  // Messages put this name before one source, as in "the source wind=wind.csv".
  return member == "sources" ? "the source" : "RunOptions::" + member;
}

std::string path_at(const OutputSpec& spec, std::int64_t time) {
  constexpr std::string_view opening = "{step";
  std::string name = spec.path;
  for (std::size_t at = name.find(opening); at != std::string::npos; at = name.find(opening, at)) {
    const std::size_t length = name.find('}', at) - at + 1;
    try {
      name.replace(at, length,
                   fmt::format(fmt::runtime(name.substr(at, length)), fmt::arg("step", time)));
    } catch (const fmt::format_error&) {
      reject("cannot write {}: put the time in a name as {{step}} or {{step:06}}",
             spec.path.string());
    }
  }
  return name;
}

bool has_file_for_each_time(const OutputSpec& spec) {
  return path_at(spec, 0) != spec.path.native();
}

bool is_series(const OutputSpec& spec) {
  return spec.every && !spec.path.empty() && !has_file_for_each_time(spec);
}

bool is_printed(const OutputSpec& spec) { return spec.path.empty() && !spec.receive; }

const FieldInfo& find_readable(const std::string& name, const std::vector<FieldInfo>& fields) {
  const auto found = std::ranges::find(fields, name, &FieldInfo::name);
  if (found != fields.end()) return *found;
  std::vector<std::string> names;
  for (const FieldInfo& field : fields) {
    if (!field.name.starts_with('(')) names.push_back(field.name);
  }
  reject("'{0}' cannot be read (a field that is no state or param needs the line `probe {0}`){1}",
         name, suggestion(name, names));
}

}  // namespace runner

bool RunOptions::Output::is_picture() const {
  return !path.empty() && io::is_picture(io::Destination(path).format);
}

void RunOptions::check() const {
  const auto name = [&](const std::string& member) { return runner::option_name(*this, member); };
  runner::check_count(steps, 0, name("steps"));
  if (until) runner::check_count(until->every, 1, "the interval of " + name("until"));
  runner::check_count(checkpoint.every, 1, "the interval of " + name("checkpoint"));
  if (checkpoint.every && !checkpoint.path)
    reject("{} has an interval, but no path", name("checkpoint"));
  for (const Output& output : outputs) runner::check_spec(output, *this);
  runner::check_paths(*this, {});
}

}  // namespace pinion
