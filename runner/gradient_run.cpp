#include <pinion/runner.hpp>

#include "core/circuit/circuit_data.hpp"
#include "core/io/reading/source.hpp"
#include "core/io/writing/saver.hpp"
#include "core/support/log.hpp"
#include "core/support/messages.hpp"
#include "runner/csv_printer.hpp"
#include "runner/paths.hpp"
#include "runner/report.hpp"

namespace pinion {
namespace {

/// A run may replace an input with a later value of it, but a gradient is never such a value.
void check_destination(const RunOptions::Output& spec, const RunOptions& options) {
  const io::Destination file(runner::path_at(spec, *options.steps));
  if (file.format == io::Format::video)
    reject("cannot write {}: a gradient is one array; save a .npy or HDF5 file",
           spec.path.string());
  std::vector<std::string> inputs = options.loaded;
  for (const RunOptions::Source& source : options.sources) inputs.push_back(source.path);
  for (const std::string& name : inputs) {
    const io::Source input(name);
    const bool stays = !file.dataset.empty() && !input.part.empty() &&
                       file.dataset != std::filesystem::path("/") / input.part;
    if (!stays && resolved_path(input.path) == resolved_path(file.path))
      reject(
          "the gradient with respect to '{}' would replace the input {}; give it a file of its own",
          spec.field, name);
  }
}

void check_gradient_options(RunOptions& options, const detail::CircuitData& data,
                            const Config& config) {
  if (!options.steps || options.end_time || options.until || options.check_finite ||
      options.checkpoint.path || std::ranges::any_of(options.outputs, runner::has_interval))
    reject("a gradient needs its final time, and takes no interval, stop condition or checkpoint");
  options.check();
  options.loaded.insert(options.loaded.end(), data.array_files.begin(), data.array_files.end());
  runner::check_paths(options, {data.model_files, config.trace});
  for (const RunOptions::Output& spec : options.outputs) {
    if (!spec.path.empty()) check_destination(spec, options);
  }
}

void check_names(const RunOptions& options, const Model& model) {
  for (const RunOptions::Output& output : options.outputs) {
    const std::vector<FieldInfo> fields = model.circuit.fields();
    if (std::ranges::count(fields, output.field, &FieldInfo::name) > 0) continue;
    if (!model.consts.contains(output.field)) detail::reject_unknown_field(output.field, fields);
    reject("'{}' is a const, which is fixed at build time; declare it with param for a gradient",
           output.field);
  }
}

/// Forcing data has replaced its sensor by a probe, which has no gradient of its own.
void check_no_forcing(const RunOptions& options, const Simulation& simulation) {
  for (const RunOptions::Source& source : options.sources) {
    if (std::ranges::count(options.outputs, source.sensor, &RunOptions::Output::field) > 0 &&
        runner::find_readable(source.sensor, simulation.fields()).role == FieldRole::probe)
      reject(
          "there is no gradient with respect to '{}', whose frames are interpolated by the clock; "
          "give it a file with a frame for each step",
          source.sensor);
  }
}

/// Returns what files record about a gradient. It belongs to no one time of the clock.
std::shared_ptr<io::RunInfo> gradient_info(const Model& model, const Simulation& simulation) {
  auto run = std::make_shared<io::RunInfo>(runner::run_info_of(model.circuit, model.consts));
  run->params = runner::params_json(simulation);
  run->metadata.clock.reset();
  return run;
}

/// Describes the gradient with respect to a field, as a field of its own.
FieldInfo gradient_field(FieldInfo field, const RunOptions& options,
                         const detail::CircuitData& data, std::int64_t steps) {
  const auto is_its = [&](const detail::ConnectedSensor& sensor) {
    return data.declarations[sensor.declaration].info.name == field.name;
  };
  if (std::ranges::count(options.sources, field.name, &RunOptions::Source::sensor) > 0 ||
      std::ranges::any_of(data.host.sensors, is_its))
    field.type.shape.insert(field.type.shape.begin(), steps + 1);
  if (field.type.element == Element::color) field.type.element = Element::real;
  field.name = "d_" + field.name;
  return field;
}

/// The places to which the results of a gradient go.
class GradientOutputs {
 public:
  GradientOutputs(const RunOptions& options, const Simulation& simulation, const Model& model,
                  const std::string& loss, std::int64_t steps, const Log& log)
      : options_(options), printer_(options.print) {
    const detail::CircuitData& data = *detail::Access::data(model.circuit);
    const std::shared_ptr<io::RunInfo> run = gradient_info(model, simulation);
    std::vector<io::Output> planned;
    printer_.add_field(runner::find_readable(loss, simulation.fields()));
    const Precision precision = simulation.status().precision;
    for (const RunOptions::Output& spec : options.outputs) {
      const FieldInfo field = gradient_field(runner::find_readable(spec.field, simulation.fields()),
                                             options, data, steps);
      if (runner::is_printed(spec)) add_column(spec.field, field);
      if (spec.path.empty()) continue;
      const io::Output file{io::Destination(runner::path_at(spec, *options.steps)),
                            field,
                            precision,
                            spec.style,
                            spec.frames_per_second,
                            spec.compression,
                            run};
      std::vector<std::string> axes = run->metadata.fields[spec.field].axes;
      axes.insert(axes.begin(), field.type.shape.size() - axes.size(), "");
      run->metadata.fields[field.name] = {
          .axes = std::move(axes),
          .long_name = fmt::format("derivative of {} with respect to {}", loss, spec.field)};
      planned.push_back(file);
      check_output(file, false);
      files_.emplace_back(spec.field, file);
    }
    for (const RunOptions::Source& source : options.sources)
      saver_.keep_datasets_of(io::Source(source.path).path);
    for (const std::string& name : options.loaded) saver_.keep_datasets_of(io::Source(name).path);
    for (const std::string& warning : saver_.plan(planned)) log.warn(warning);
  }

  void write(const Gradient& gradient) {
    printer_.add_sample(0, gradient.time, gradient.loss);
    for (const auto& [name, column] : columns_)
      printer_.add_sample(column, gradient.time, gradient.wrt.at(name));
    if (options_.print) {
      printer_.print_header();
      printer_.print_rows_before(gradient.time + 1);
    }
    for (const auto& [name, file] : files_)
      saver_.save(file, view_of(gradient.wrt.at(name), file.field.type), {gradient.time});
    saver_.commit();
    for (const RunOptions::Output& spec : options_.outputs) {
      if (spec.receive) spec.receive({gradient.time, gradient.wrt.at(spec.field)});
    }
  }

 private:
  void add_column(const std::string& name, const FieldInfo& field) {
    constexpr std::int64_t max_columns = 1 << 16;
    if (element_count(field.type.array_shape()) > max_columns) {
      reject(
          "the gradient with respect to '{0}' is a {1}, which is too large to print; give it a "
          "file, as in {0}=gradient.npy",
          name, to_string(field.type));
    }
    columns_.emplace_back(name, printer_.add_field(field));
  }

  const RunOptions& options_;
  runner::CsvPrinter printer_;
  io::Saver saver_{Durability::cached};
  std::vector<std::pair<std::string, std::size_t>> columns_;
  std::vector<std::pair<std::string, io::Output>> files_;
};

}  // namespace

Gradient run_gradient(const Runtime& runtime, const Model& model, const std::string& loss,
                      RunOptions options, const GradientOptions& gradient_options) {
  check_gradient_options(options, *detail::Access::data(model.circuit), runtime.config());
  check_names(options, model);
  for (RunOptions::Source& source : options.sources) source.streams = false;
  const Runner start(runtime, model,
                     {.steps = options.steps,
                      .sources = options.sources,
                      .resume = options.resume,
                      .option_names = options.option_names});
  const Simulation& simulation = start.simulation();
  const std::int64_t steps = *options.steps - simulation.time();
  check_no_forcing(options, simulation);
  GradientOutputs outputs(options, simulation, model, loss, steps, Log(runtime.config()));
  std::vector<std::string> wrt;
  for (const RunOptions::Output& output : options.outputs) wrt.push_back(output.field);
  Gradient gradient = simulation.gradient(steps, loss, wrt, gradient_options);
  outputs.write(gradient);
  if (options.report)
    write_file(*options.report, runner::report_json(simulation, model.consts, gradient, steps));
  return gradient;
}

}  // namespace pinion
