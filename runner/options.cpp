#include "runner/options.hpp"

#include <algorithm>
#include <numeric>

#include "core/circuit/circuit_data.hpp"
#include "core/support/messages.hpp"

namespace pinion::runner {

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
  return has_interval(spec) && !spec.path.empty() && !has_file_for_each_time(spec);
}

bool is_printed(const OutputSpec& spec) { return spec.path.empty() && !spec.receive; }

void announce_recordings(const RunOptions& options, Circuit& circuit) {
  std::map<std::string, std::int64_t> recorded;
  const std::optional<Metadata::Clock>& clock = detail::Access::data(circuit)->metadata.clock;
  for (const OutputSpec& spec : options.outputs) {
    if (!spec.every) continue;
    recorded[spec.field] = std::gcd(recorded[spec.field], *spec.every);
    if (clock) recorded[clock->name] = std::gcd(recorded[clock->name], *spec.every);
  }
  if (!options.has_other_subscribers) circuit.expect_recordings(std::move(recorded));
  if (options.until) detail::Access::data(circuit)->stop_interval = options.until->every;
}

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

FieldType sensor_type(const std::string& name, const Circuit& circuit) {
  std::vector<std::string> names;
  for (const FieldInfo& field : circuit.fields()) {
    if (field.role != FieldRole::sensor) continue;
    if (field.name == name) return field.type;
    names.push_back(field.name);
  }
  reject("the model has no sensor '{0}' (declare one as `sensor {0} = INITIAL`){1}", name,
         suggestion(name, names));
}

std::string source_label(const RunOptions& options, const RunOptions::Source& source) {
  return fmt::format("{} {}={}", option_name(options, "sources"), source.sensor,
                     source.path.string());
}

bool is_pipe(const std::filesystem::path& source) {
  std::error_code ignored;
  return source == "-" || std::filesystem::is_other(source, ignored);
}

}  // namespace pinion::runner
