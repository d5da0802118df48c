#include "runner/options.hpp"

#include <algorithm>
#include <set>

#include "core/io/saver.hpp"
#include "core/io/source.hpp"
#include "core/support/count.hpp"
#include "core/support/messages.hpp"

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

/// Refuses a file that cannot be written, or that two outputs name. Only an HDF5 file can be
/// shared. It also refuses to replace a file of which the run reads only a part, or resumes.
void check_paths(const RunOptions& options) {
  std::map<std::filesystem::path, std::set<std::string>> parts_of;
  const auto claim = [&](const std::filesystem::path& path, const std::string& part) {
    AtomicFile::check_writable(path);
    const std::filesystem::path resolved = resolved_path(path);
    for (const RunOptions::Source& given : options.sources) {
      const io::Source source =
          with_context(given.path.string(), [&] { return io::Source(given.path); });
      const bool stays = !part.empty() && source.kind == io::Source::hdf5;
      if (!source.part.empty() && !stays && resolved_path(source.path) == resolved)
        reject("cannot write {}: the sensor '{}' reads a part of it", path.string(), given.sensor);
    }
    std::set<std::string>& parts = parts_of[resolved];
    if (!parts.insert(part).second || (parts.size() > 1 && parts.contains("")))
      reject("two outputs would write {}; give each its own file", path.string());
  };
  if (options.report) claim(*options.report, "");
  for (const OutputSpec& spec : options.outputs) {
    if (spec.path.empty()) continue;
    const io::Output output{io::Destination(path_at(spec, 0)), {spec.field, FieldRole::probe, {}}};
    const bool may_share =
        output.destination.format == io::Format::hdf5 && !has_file_for_each_time(spec);
    claim(output.destination.path, may_share ? output.dataset() : "");
  }
  if (options.resume.path && !options.resume.path->empty() &&
      parts_of.contains(resolved_path(*options.resume.path)))
    reject("an output would replace the checkpoint {}; give it a file of its own",
           options.resume.path->string());
  if (options.checkpoint.path) claim(*options.checkpoint.path, "");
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
  runner::check_paths(*this);
}

}  // namespace pinion
