#include "runner/outputs.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "core/circuit/circuit_data.hpp"
#include "core/fields/box.hpp"
#include "core/fields/planes.hpp"
#include "core/io/reading/source.hpp"
#include "core/support/arithmetic.hpp"
#include "core/support/first_failure.hpp"
#include "core/support/messages.hpp"

namespace pinion::runner {
namespace {

/// Warns of what a user may have meant as a place for the time, such as `{t}` or `%04d`.
void warn_of_placeholder(const io::Destination& file, const OutputSpec& spec, const Log& log) {
  const std::string name = file.path.filename().string() + file.dataset;
  const std::size_t digits_end = name.find_first_not_of("0123456789", name.find('%') + 1);
  const bool has_percent =
      name.find('%') < digits_end && digits_end < name.size() && name[digits_end] == 'd';
  if (!has_percent && name.find('}', name.find('{')) == std::string::npos) return;
  log.warn(
      fmt::format("{}: only {{step}} or {{step:06}} in a name stands for the time, and the rest is "
                  "used as it is",
                  spec.path.string()));
}

}  // namespace

Outputs::Outputs(const RunOptions& options, const Simulation& simulation, io::RunInfo run,
                 const std::set<std::string>& shared, const Clock* clock, const Checkpoint* resumed,
                 const Log& log)
    : run_(std::make_shared<io::RunInfo>(std::move(run))),
      clock_(clock),
      is_large_(find_large(options.outputs, simulation, shared)),
      sampler_(options.outputs, is_large_, clock),
      precision_(simulation.status().precision),
      durability_(resumed != nullptr || options.checkpoint.path ? Durability::synced
                                                                : Durability::cached),
      has_until_(options.until.has_value()),
      printer_(options.print) {
  for (const std::string& name : shared) {
    std::vector<std::string>& axes = run_->metadata.fields[name].axes;
    axes.insert(axes.begin(), Metadata::member_axis);
  }
  std::vector<io::Output> files;
  for (const OutputSpec& spec : options.outputs) {
    FieldInfo field = find_readable(spec.field, simulation.fields());
    const bool is_shared = shared.contains(field.name);
    if (is_shared) field.type = detail::with_members(field.type, run_->metadata.members->count);
    Output& output =
        outputs_.emplace_back(Output{spec, field, is_shared, is_large_[outputs_.size()]});
    if (spec.path.empty()) continue;
    const io::Output& file = files.emplace_back(file_of(output, 0));
    check_output(file, is_series(spec));
    warn_of_placeholder(file.destination, spec, log);
    output.original = version_of_file(file.destination.path);
    saver_.keep_new_datasets_of(file.destination.path);
  }
  for (Output& output : outputs_) {
    if (!has_file_for_each_time(output.spec)) continue;
    const std::filesystem::path own = resolved_path(file_of(output, 0).destination.path);
    output.shares_files = std::ranges::count(files, own, [](const io::Output& file) {
                            return resolved_path(file.destination.path);
                          }) > 1;
  }
  add_printed_fields();
  keep_fields_of_inputs(options);
  if (resumed != nullptr) continue_from(*resumed, options, log);
  for (const std::string& warning : saver_.plan(files)) log.warn(warning);
}

/// The clock comes first, unless it is one of the printed outputs.
void Outputs::add_printed_fields() {
  const auto is_clock = [&](const Output& one) {
    return is_printed(one.spec) && one.spec.field == clock_->name();
  };
  if (clock_ != nullptr && std::ranges::any_of(outputs_, is_printed, &Output::spec) &&
      std::ranges::none_of(outputs_, is_clock)) {
    const Metadata& metadata = run_->metadata;
    const Shape shape =
        metadata.clock->differs_by_member ? Shape{metadata.members->count} : Shape{};
    clock_column_ = printer_.add_field({clock_->name(), FieldRole::probe, {shape}});
  }
  for (Output& output : outputs_) {
    if (is_printed(output.spec)) output.column = printer_.add_field(output.field);
  }
}

/// A file is not replaced as a whole if a sensor reads it, or if the run loads a part of it.
void Outputs::keep_fields_of_inputs(const RunOptions& options) {
  for (const RunOptions::Source& source : options.sources)
    saver_.keep_datasets_of(io::Source(source.path).path);
  for (const std::string& name : options.loaded) {
    if (const io::Source source(name); !source.part.empty()) saver_.keep_datasets_of(source.path);
  }
}

void Outputs::open(std::int64_t time, std::string params) {
  run_->params = std::move(params);
  for (Output& output : outputs_) skip_to(output, time);
  for (Output& output : outputs_) {
    if (!is_series(output.spec)) continue;
    if (durability_ == Durability::synced) {
      output.journal = std::make_unique<io::Journal>(file_of(output, 0), output.earlier_frames,
                                                     output.checksum, output.first);
    } else {
      output.series = saver_.open(file_of(output, 0));
    }
  }
}

/// Starts an output later if the caller has stepped the simulation past its next time.
void Outputs::skip_to(Output& output, std::int64_t time) {
  // By the clock, the next sample may be due at any step.
  if (!has_interval(output.spec) || time < output.next ||
      (output.spec.every && time == output.next))
    return;
  if (output.first < output.next) {
    reject("cannot continue {}: it needs step {}, but the simulation is already at step {}",
           output.spec.path.string(), output.next, time);
  }
  output.first = output.next = round_up(time, output.spec.every.value_or(1));
}

io::Output Outputs::file_of(const Output& output, std::int64_t time) const {
  const OutputSpec& spec = output.spec;
  io::Output file{io::Destination(path_at(spec, time)),
                  output.field,
                  precision_,
                  spec.style,
                  spec.frames_per_second,
                  spec.compression,
                  run_};
  if (is_series(spec)) file.every = spec.every;
  return file;
}

void Outputs::write_samples(const Reply& reply, bool is_by_clock, std::int64_t last_time) {
  for (const auto& [number, moment, sample] : sampler_.samples_in(reply, is_by_clock)) {
    Output& output = outputs_[number];
    if (moment.step >= output.next && moment.step <= last_time) write(output, moment, *sample);
  }
  // The latest row, or shared file, waits if it may still get more fields.
  const std::int64_t latest = std::min(reply.time, last_time);
  const bool may_get_more = std::ranges::any_of(outputs_, [&](const Output& one) {
    return (is_printed(one.spec) || one.shares_files) &&
           (!has_interval(one.spec) || one.is_large || (one.spec.every_time && !is_by_clock) ||
            may_get_final_sample(one, latest));
  });
  complete_before(latest + (may_get_more ? 0 : 1));
}

void Outputs::complete_before(std::int64_t time) {
  printer_.print_rows_before(time);
  if (saver_time_ < time) commit_shared_files();
}

void Outputs::commit_shared_files() {
  if (saver_of_time_) std::exchange(saver_of_time_, nullptr)->commit();
}

io::Saver& Outputs::saver_of_time(std::int64_t time) {
  if (saver_time_ != time) commit_shared_files();
  if (!saver_of_time_) saver_of_time_ = std::make_unique<io::Saver>(durability_);
  saver_time_ = time;
  return *saver_of_time_;
}

bool Outputs::may_get_final_sample(const Output& output, std::int64_t time) const {
  return has_until_ && has_interval(output.spec) && output.last != time &&
         !(output.spec.every && time % *output.spec.every == 0);
}

io::Moment Outputs::moment_at(const Simulation& simulation, std::int64_t time) const {
  if (clock_ == nullptr) return {time};
  io::Moment moment = clock_->read(simulation);
  // A clock that counts steps has gone on while the states were frozen.
  if (moment.step != time &&
      find_readable(clock_->name(), simulation.fields()).role != FieldRole::state)
    std::ranges::fill(moment.clock, NAN);
  moment.step = time;
  return moment;
}

void Outputs::add_final_samples(const Simulation& simulation, std::int64_t time) {
  FirstFailure failure;
  for (Output& output : outputs_) {
    if (may_get_final_sample(output, time) && !output.has_failed)
      failure.attempt([&] {
        if (output.is_large) return write_in_parts(output, simulation, time);
        write(output, moment_at(simulation, time), {time, simulation.read(output.spec.field)});
      });
  }
  failure.throw_any();
}

void Outputs::write_final(const Simulation& simulation, std::int64_t time) {
  FirstFailure failure;
  for (Output& output : outputs_) {
    if (!has_interval(output.spec) && output.next <= time)
      failure.attempt([&] { write_final(output, simulation, time); });
  }
  failure.throw_any();
}

void Outputs::write_final(Output& output, const Simulation& simulation, std::int64_t time) {
  // Even from one device, a large `.npy` file is written in parts, which needs less memory.
  const bool is_large_npy = !output.spec.path.empty() && !output.is_shared &&
                            is_large(output.field.type, precision_) &&
                            file_of(output, 0).destination.format == io::Format::npy;
  if (output.is_large || is_large_npy) return write_in_parts(output, simulation, time);
  Reply reply = simulation.submit({.reads = {output.spec.field}}).get();
  if (reply.time == time || output.field.role == FieldRole::state)
    write(output, moment_at(simulation, time), {time, std::move(reply.reads[0])});
}

void Outputs::write(Output& output, const io::Moment& moment, const Sample& sample) {
  const auto& [time, value] = sample;
  if (output.is_shared && value.shape() != output.field.type.array_shape())
    return write(output, moment, {time, repeated(value, output.field.type)});
  output.next = time + 1;
  output.last = time;
  if (output.spec.receive) return output.spec.receive(sample);
  if (is_printed(output.spec)) {
    if (clock_column_) printer_.add_sample(*clock_column_, time, moment.clock, precision_);
    return printer_.add_sample(output.column, time, value);
  }
  write_to_file(output, moment, view_of(value, output.field.type));
}

void Outputs::write_to_file(Output& output, const io::Moment& moment, const io::Frame& frame) {
  const std::int64_t time = moment.step;
  const io::Output file = file_of(output, time);
  output.has_failed = true;
  Image picture;
  if (output.journal) {
    output.journal->append(file.frame_of(frame, picture), moment);
    if (output.spec.every_time) output.times.push_back(time);
  } else if (output.series) {
    output.series->append(file.frame_of(frame, picture), moment);
  } else if (output.shares_files) {
    saver_of_time(time).save(file, frame, moment);
  } else if (has_file_for_each_time(output.spec)) {
    io::Saver own(durability_);
    own.save(file, frame, moment);
    own.commit();
  } else {
    saver_.save(file, frame, moment);
  }
  output.has_failed = false;
}

void Outputs::warn_of_changed_files(const Log& log) const {
  for (const Output& output : outputs_) {
    if (output.spec.path.empty() || has_file_for_each_time(output.spec)) continue;
    const io::Destination file = file_of(output, 0).destination;
    if (output.may_shorten_file &&
        io::Journal::finished_file_has(file_of(output, 0), output.journal->frames()))
      log.warn(fmt::format("{} has frames after the end of this run, which now removes them",
                           file.path.string()));
    std::error_code ignored;
    if (!std::filesystem::exists(file.path, ignored) ||
        std::filesystem::is_other(file.path, ignored) ||
        version_of_file(file.path) == output.original || io::can_keep_data_of(file))
      continue;
    log.warn(fmt::format("another program wrote {} during this run, which now replaces it",
                         file.path.string()));
  }
}

void Outputs::close() {
  FirstFailure failure;
  // A file that would lack one of its fields must not replace the one that is there.
  std::set<std::filesystem::path> failed;
  const auto path_of = [&](const Output& output) {
    return resolved_path(file_of(output, 0).destination.path);
  };
  for (const Output& output : outputs_) {
    if (output.has_failed) failed.insert(path_of(output));
  }
  std::vector<std::unique_ptr<io::Journal>> finished;
  for (Output& output : outputs_) {
    const std::unique_ptr<io::Series> series = std::move(output.series);
    std::unique_ptr<io::Journal> journal = std::move(output.journal);
    if (!(series || journal) || !output.last || failed.contains(path_of(output))) continue;
    if (series) failure.attempt([&] { series->finish(); });
    if (journal && failure.attempt([&] { journal->finish(saver_); }))
      finished.push_back(std::move(journal));
  }
  for (const std::filesystem::path& path : failed) saver_.abandon(path);
  if (failure.attempt([&] { saver_.commit(); })) {
    for (const auto& journal : finished) journal->discard();
  }
  failure.attempt([&] { complete_before(std::numeric_limits<std::int64_t>::max()); });
  failure.throw_any();
}

}  // namespace pinion::runner
