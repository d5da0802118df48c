#include "apps/cli/output_options.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>

#include "core/support/count.hpp"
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

void apply(const std::string& option, const std::string& value, RunOptions::Output& output) {
  if (option == "colormap") output.style.colormap = value;
  if (option == "magnitude") output.style.magnitude = true;
  if (option == "range") {
    const auto [low, high] = pair_in<double, double>(value, "LOW,HIGH");
    output.style.range = {low, high};
  }
  if (option == "slice") {
    const auto [axis, index] = pair_in<int, std::int64_t>(value, "AXIS,INDEX");
    output.style.slice = {axis, index};
  }
  if (option == "fps") {
    output.frames_per_second = number_in<double>(value).value_or(0);
    if (!(output.frames_per_second >= 0.01 && output.frames_per_second <= 1000))
      reject("expected a number from 0.01 to 1000, but got '{}'", value);
  }
}

/// Applies `[TARGET=]VALUE` to the pictures of the field or file TARGET, or without one to all.
void apply_to_pictures(const std::string& option, const std::string& text,
                       std::vector<RunOptions::Output>& outputs) {
  const std::size_t equals = option == "magnitude" ? text.size() : text.rfind('=');
  const std::string target = equals == std::string::npos ? "" : text.substr(0, equals);
  bool is_used = false;
  for (RunOptions::Output& output : outputs) {
    if (!output.is_picture() ||
        !(target.empty() || target == output.field || target == output.path.native()))
      continue;
    apply(option, text.substr(std::min(equals + 1, text.size())), output);
    is_used = true;
  }
  if (!is_used)
    reject("no --save writes a PNG, MP4 or GIF file{}",
           target.empty() ? "" : " of or called " + target);
}

}  // namespace

FieldAndInterval parse_field_and_interval(const std::string& text, const CommandLine& line) {
  if (text.find(',') != std::string::npos)
    reject("'{}' names several fields; repeat the option for each", text);
  const std::size_t at = text.find('@');
  if (at == std::string::npos) return {text, line.count("every", 1)};
  const double interval = number_in<double>(text.substr(at + 1)).value_or(0);
  if (interval > std::floor(interval))
    reject(
        "the interval in {} counts steps, and must be a whole number; --every-time goes by the "
        "clock",
        text);
  return {text.substr(0, at), parse_count(text.substr(at + 1), 1, "the interval in " + text)};
}

std::optional<double> parse_clock_time(const CommandLine& line, const std::string& option) {
  const std::optional<std::string> text = line.single(option);
  if (!text) return std::nullopt;
  const std::optional<double> time = number_in<double>(*text);
  if (!time || !std::isfinite(*time))
    reject("--{} takes a number, in the clock's units, but got '{}'{}", option, *text,
           typography_in(*text));
  return time;
}

std::vector<Option> series_options() {
  return {
      {"save", Option::repeated, "NAME[@K]=FILE",
       "Writes a field as .npy, .csv, .h5, .nc, .zarr, .vti, .vtkhdf, .png, .mp4 or .gif: at the "
       "end, or at times "
       "0, K, 2K... That gives a file each if FILE has {step}, or else one with a leading time "
       "axis. May be repeated."},
      {"print", Option::repeated, "NAME[@K]",
       "Prints a field as CSV: at the end, or at times 0, K, 2K... May be repeated."},
      {"every", Option::single, "K", "The interval of each output that has none of its own."},
      {"every-time", Option::single, "D",
       "Like --every, but by the model's clock: writes at the first step that reaches each "
       "multiple of D."},
      {"compress", Option::single, "LEVEL",
       "Compresses .h5, .nc, .zarr, .vti and .vtkhdf files without loss, from 1 (fastest) to 9."}};
}

std::vector<Option> picture_options() {
  return {{"colormap", Option::repeated, "[NAME=]MAP",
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

std::vector<RunOptions::Output> parse_outputs(const CommandLine& line) {
  // A bad --every is refused even if no output uses it.
  if (line.count("every", 1) && line.has("every-time"))
    reject("give either --every or --every-time, but not both");
  const std::optional<double> every_time = parse_clock_time(line, "every-time");
  if (every_time && *every_time <= 0)
    reject("--every-time must be above 0, but is {}", *every_time);
  const std::int64_t compression = line.count("compress", 0).value_or(0);
  if (compression > 9) reject("--compress takes a level from 0 to 9, but got {}", compression);
  std::vector<RunOptions::Output> outputs;
  const auto add = [&](const std::string& target, const std::string& path) {
    auto [field, every] = parse_field_and_interval(target, line);
    outputs.push_back({.field = std::move(field),
                       .path = path,
                       .every = every,
                       .every_time = every ? std::nullopt : every_time,
                       .compression = static_cast<int>(compression)});
  };
  for (const std::string& target : line.repeated("print")) add(target, "");
  for (const std::string& text : line.repeated("save")) {
    const auto [target, path] = split_assignment(text, "--save NAME=FILE");
    add(target, path);
  }
  return outputs;
}

void apply_picture_options(const CommandLine& line, std::vector<RunOptions::Output>& outputs) {
  for (const std::string option : {"colormap", "range", "slice", "fps", "magnitude"}) {
    Words given = line.repeated(option);
    // A value for all pictures is applied first, so that a value for some of them overrides it.
    std::ranges::stable_partition(
        given, [](const std::string& text) { return text.find('=') == std::string::npos; });
    for (const std::string& text : given)
      with_context(fmt::format("--{} {}", option, text),
                   [&] { apply_to_pictures(option, text, outputs); });
  }
}

}  // namespace pinion::cli
