#include "apps/cli/output_specs.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <set>

#include "core/io/saver.hpp"
#include "core/support/messages.hpp"
#include "core/support/text.hpp"

namespace pinion::cli {
namespace {

template <class Number>
std::optional<Number> number_in(std::string_view text) {
  text = trimmed(text);
  Number value{};
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  return error == std::errc{} && end == text.end() ? std::optional(value) : std::nullopt;
}

template <class First, class Second>
std::pair<First, Second> pair_in(const std::string& text, std::string_view form) {
  const std::size_t mark = std::min(text.find_first_of(",:"), text.size());
  const auto first = number_in<First>(text.substr(0, mark));
  const auto second = number_in<Second>(text.substr(std::min(mark + 1, text.size())));
  if (!first || !second) reject("expected {}, but got '{}'{}", form, text, typography_in(text));
  return {*first, *second};
}

void apply(const std::string& option, const std::string& value, OutputSpec& spec) {
  if (option == "colormap") spec.style.colormap = value;
  if (option == "magnitude") spec.style.magnitude = true;
  if (option == "range") {
    const auto [low, high] = pair_in<double, double>(value, "LOW,HIGH");
    spec.style.range = {low, high};
  }
  if (option == "slice") {
    const auto [axis, index] = pair_in<int, std::int64_t>(value, "AXIS,INDEX");
    spec.style.slice = {axis, index};
  }
  if (option == "fps") {
    spec.frames_per_second = number_in<double>(value).value_or(0);
    if (!(spec.frames_per_second >= 0.01 && spec.frames_per_second <= 1000))
      reject("expected a number from 0.01 to 1000, but got '{}'", value);
  }
}

bool is_picture(const OutputSpec& spec) {
  return !spec.path.empty() && io::Destination(spec.path).format >= io::Format::png;
}

/// `[TARGET=]VALUE` is for the pictures of a field, for one file, or else for all.
void apply_to_pictures(const std::string& option, const std::string& text,
                       std::vector<OutputSpec>& specs) {
  const std::size_t equals = option == "magnitude" ? text.size() : text.rfind('=');
  const std::string target = equals == std::string::npos ? "" : text.substr(0, equals);
  bool is_used = false;
  for (OutputSpec& spec : specs) {
    if (!is_picture(spec) || !(target.empty() || target == spec.field || target == spec.path))
      continue;
    apply(option, text.substr(std::min(equals + 1, text.size())), spec);
    is_used = true;
  }
  if (!is_used)
    reject("no --save writes a PNG, MP4 or GIF file{}",
           target.empty() ? "" : " of or called " + target);
}

/// Outputs may share an HDF5 file, and no other.
void check_paths(const CommandLine& line, const std::vector<OutputSpec>& specs) {
  std::map<std::filesystem::path, std::set<std::string>> parts_of;
  const auto claim = [&](const std::filesystem::path& path, const std::string& part) {
    AtomicFile::check_writable(path);
    std::set<std::string>& parts = parts_of[std::filesystem::absolute(path).lexically_normal()];
    if (!parts.insert(part).second || (parts.size() > 1 && parts.contains("")))
      reject("two outputs would write {}; give each its own file", path.string());
  };
  for (const char* option : {"report", "checkpoint"}) {
    if (const auto path = line.single(option)) claim(*path, "");
  }
  for (const OutputSpec& spec : specs) {
    if (spec.path.empty()) continue;
    const io::Output output{io::Destination(spec.path_at(0)), {spec.field, FieldRole::probe, {}}};
    const bool may_share =
        output.destination.format == io::Format::hdf5 && !spec.has_file_for_each_time();
    claim(output.destination.path, may_share ? output.dataset() : "");
  }
}

}  // namespace

Sampled parse_sampled(const std::string& text, const CommandLine& line) {
  if (text.find(',') != std::string::npos)
    reject("'{}' names several fields; repeat the option for each", text);
  const std::size_t at = text.find('@');
  if (at == std::string::npos) return {text, line.count("every", 1)};
  return {text.substr(0, at), parse_count(text.substr(at + 1), 1, "the interval in " + text)};
}

/// `{step:06}` has leading zeros.
std::string OutputSpec::path_at(std::int64_t time) const {
  constexpr std::string_view opening = "{step";
  std::string name = path;
  for (std::size_t at = name.find(opening); at != std::string::npos; at = name.find(opening, at)) {
    const std::size_t length = name.find('}', at) - at + 1;
    try {
      name.replace(at, length,
                   fmt::format(fmt::runtime(name.substr(at, length)), fmt::arg("step", time)));
    } catch (const fmt::format_error&) {
      reject("cannot write {}: put the time in a name as {{step}} or {{step:06}}", path);
    }
  }
  return name;
}

std::vector<Option> output_options() {
  return {{"save", Option::repeated, "NAME[@K]=FILE",
           "Writes a field as .npy, .csv, .h5, .vti, .png, .mp4 or .gif: at the end, or at times "
           "0, K, 2K... That gives a file each if FILE has {step}, or else one with a leading time "
           "axis. May be repeated."},
          {"print", Option::repeated, "NAME[@K]",
           "Prints a field as CSV: at the end, or at times 0, K, 2K... May be repeated."},
          {"every", Option::single, "K", "The interval of each output that has none of its own."},
          {"colormap", Option::repeated, "[NAME=]MAP",
           "For images and video: gray, viridis, magma, inferno, coolwarm or twilight. NAME, a "
           "field or a file, limits this and the next three to its pictures."},
          {"range", Option::repeated, "[NAME=]LOW,HIGH",
           "The values at the ends of the map. Without it, each picture's own."},
          {"slice", Option::repeated, "[NAME=]AXIS,INDEX",
           "What is shown of a 3-D field. Without it, the middle of axis 0."},
          {"fps", Option::repeated, "[NAME=]RATE", "The frames a second of a video. Default: 25."},
          {"magnitude", Option::repeated, "NAME",
           "Shows a field of 3-vectors by its magnitude, and not as RGB."}};
}

std::vector<OutputSpec> parse_outputs(const CommandLine& line) {
  line.count("every", 1);
  std::vector<OutputSpec> specs;
  for (const std::string& target : line.repeated("print"))
    specs.push_back({parse_sampled(target, line)});
  for (const std::string& text : line.repeated("save")) {
    auto [target, path] = split_assignment(text, "--save NAME=FILE");
    specs.push_back({parse_sampled(target, line), std::move(path)});
  }
  check_paths(line, specs);
  for (const std::string option : {"colormap", "range", "slice", "fps", "magnitude"}) {
    Words given = line.repeated(option);
    // One for all pictures goes first, so that one for some of them beats it.
    std::ranges::stable_partition(
        given, [](const std::string& text) { return text.find('=') == std::string::npos; });
    for (const std::string& text : given)
      with_context(fmt::format("--{} {}", option, text),
                   [&] { apply_to_pictures(option, text, specs); });
  }
  return specs;
}

}  // namespace pinion::cli
