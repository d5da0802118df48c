#include "apps/cli/outputs.hpp"

#include <algorithm>
#include <limits>
#include <pinion/files.hpp>
#include <set>

#include "apps/cli/commands.hpp"
#include "core/io/formats.hpp"
#include "core/io/npy.hpp"
#include "core/support/arithmetic.hpp"
#include "core/support/messages.hpp"

namespace pinion::cli {
namespace {

/// Replaces `{step}`, or `{step:06}` with leading zeros, by the time.
std::string path_at(std::string path, std::int64_t time) {
  constexpr std::string_view opening = "{step";
  for (std::size_t at = path.find(opening); at != std::string::npos; at = path.find(opening, at)) {
    const std::size_t length = path.find('}', at) - at + 1;
    try {
      path.replace(at, length,
                   fmt::format(fmt::runtime(path.substr(at, length)), fmt::arg("step", time)));
    } catch (const fmt::format_error&) {
      reject("cannot write {}: put the time in a name as {{step}} or {{step:06}}", path);
    }
  }
  return path;
}

bool has_step(const std::string& path) { return path_at(path, 0) != path; }

OutputSpec parse_spec(const std::string& target, std::string path,
                      std::optional<std::int64_t> every) {
  if (target.find(',') != std::string::npos)
    reject("'{}' names several fields; repeat the option for each", target);
  const std::size_t at = target.find('@');
  if (at != std::string::npos)
    every = parse_count(target.substr(at + 1), 1, "the interval in " + target);
  return {target.substr(0, at), every, std::move(path)};
}

/// The shortest digits that read back as the same value. A complex one is written as in Python.
template <class Real>
std::string to_cells(const Array& value) {
  if (!value.is_complex()) return fmt::to_string(fmt::join(value.values<Real>(), ","));
  std::vector<std::string> cells;
  for (const std::complex<Real> z : value.values<std::complex<Real>>())
    cells.push_back(fmt::format("{}{:+}j", z.real(), z.imag()));
  return fmt::to_string(fmt::join(cells, ","));
}

}  // namespace

std::vector<OutputSpec> parse_outputs(const CommandLine& line) {
  const std::optional<std::int64_t> every = line.count("every", 1);
  std::vector<OutputSpec> specs;
  for (const std::string& target : line.repeated("print"))
    specs.push_back(parse_spec(target, "", every));
  for (const std::string& text : line.repeated("save")) {
    auto [target, path] = split_assignment(text, "--save NAME=FILE");
    specs.push_back(parse_spec(target, std::move(path), every));
  }

  Words paths = line.repeated("report");
  for (const OutputSpec& spec : specs) {
    if (!spec.path.empty()) paths.push_back(path_at(spec.path, 0));
  }
  std::set<std::filesystem::path> seen;
  for (const std::string& path : paths) {
    AtomicFile::check_writable(path);
    if (!seen.insert(std::filesystem::absolute(path).lexically_normal()).second)
      reject("two outputs would write {}; give each its own file", path);
  }
  return specs;
}

Outputs::Outputs(std::vector<OutputSpec> specs, const std::vector<FieldInfo>& fields) {
  Words names;
  for (const FieldInfo& field : fields) names.push_back(field.name);
  for (OutputSpec& spec : specs) {
    const auto field = std::ranges::find(fields, spec.field, &FieldInfo::name);
    if (field == fields.end()) {
      reject(
          "'{0}' cannot be read (a field that is no state or param needs the line `probe {0}`){1}",
          spec.field, suggestion(spec.field, names));
    }
    Output& output = outputs_.emplace_back(Output{std::move(spec), field->type.array_shape()});
    const std::string& path = output.spec.path;
    if (path.empty()) continue;
    const io::Format format = io::output_format(path, output.shape);
    if (format == io::Format::png &&
        (field->type.shape.size() != 2 || field->type.element == Element::complex)) {
      reject("cannot write {}: an image needs a real field with 2 axes, but '{}' is a {}", path,
             field->name, to_string(field->type));
    }
    if (!output.spec.every || has_step(path)) continue;
    if (format != io::Format::npy)
      reject(
          "cannot write {}: an image holds one time; put {{step}} in the name, or save a .npy file",
          path);
    output.series = std::make_unique<AtomicFile>(path);
  }
}

std::vector<Recording> Outputs::recordings() const {
  std::vector<Recording> all;
  for (const Output& output : outputs_) {
    if (output.spec.every) all.push_back({output.spec.field, *output.spec.every});
  }
  return all;
}

void Outputs::take(const Reply& reply) {
  auto samples = reply.recordings.begin();
  for (std::size_t number = 0; number < outputs_.size(); ++number) {
    if (!outputs_[number].spec.every) continue;
    for (const Sample& sample : *samples++) write(number, sample.time, sample.value);
  }
  // The latest row stays open if it could turn out to be the last, which has more cells.
  const bool prints_at_end = std::ranges::any_of(
      outputs_, [](const Output& one) { return one.spec.path.empty() && !one.spec.every; });
  print_rows_before(reply.time + (prints_at_end ? 0 : 1));
}

void Outputs::end(const Simulation& simulation) {
  for (std::size_t number = 0; number < outputs_.size(); ++number) {
    const OutputSpec& spec = outputs_[number].spec;
    if (spec.every) continue;
    const Reply reply = simulation.submit({.reads = {spec.field}}).get();
    write(number, reply.time, reply.reads[0]);
  }
}

void Outputs::close() {
  for (Output& output : outputs_) {
    const std::unique_ptr<AtomicFile> file = std::move(output.series);
    if (!file || output.frames == 0) continue;
    file->overwrite_start(io::npy_header(joined({output.frames}, output.shape), output.sample));
    file->commit();
  }
  print_rows_before(std::numeric_limits<std::int64_t>::max());
}

void Outputs::write(std::size_t number, std::int64_t time, const Array& value) {
  Output& output = outputs_[number];
  if (output.spec.path.empty()) {
    rows_[time][number] =
        value.precision() == Precision::f32 ? to_cells<float>(value) : to_cells<double>(value);
  } else if (!output.series) {
    save_array(path_at(output.spec.path, time), value);
  } else {
    if (output.frames == 0) {
      output.sample = Array::zeros({}, value.precision(),
                                   value.is_complex() ? Element::complex : Element::real);
      output.series->append(io::npy_header(joined({0}, output.shape), value));
    }
    output.series->append(io::npy_data(value));
    ++output.frames;
  }
}

void Outputs::print_header() const {
  std::string header;
  for (const Output& output : outputs_) {
    if (!output.spec.path.empty()) continue;
    Shape position(output.shape.size());
    do {
      header += ',' + output.spec.field;
      for (std::int64_t index : position) header += fmt::format("[{}]", index);
    } while (advance(position, output.shape));
  }
  if (!header.empty()) emit("step" + header + '\n');
}

void Outputs::print_rows_before(std::int64_t time) {
  std::string text;
  for (; !rows_.empty() && rows_.begin()->first < time; rows_.erase(rows_.begin())) {
    const auto& [step, cells] = *rows_.begin();
    text += fmt::to_string(step);
    for (std::size_t number = 0; number < outputs_.size(); ++number) {
      if (!outputs_[number].spec.path.empty()) continue;
      text += cells.contains(number) ? ',' + cells.at(number)
                                     : std::string(element_count(outputs_[number].shape), ',');
    }
    text += '\n';
  }
  if (!text.empty()) emit(text);
}

}  // namespace pinion::cli
