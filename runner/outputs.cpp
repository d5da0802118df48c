#include "runner/outputs.hpp"

#include <algorithm>
#include <limits>

#include "core/fields/bands.hpp"
#include "core/fields/planes.hpp"
#include "core/io/base/npy.hpp"
#include "core/io/reading/source.hpp"
#include "core/support/first_failure.hpp"
#include "core/support/messages.hpp"
#include "runner/earlier_results.hpp"

namespace pinion::runner {
namespace {

/// Writes a `.npy` file a few rows at a time, so that a large field need not fit in host memory.
void save_in_bands(const io::Output& output, const Simulation& simulation, Durability durability) {
  const FieldType& type = output.field.type;
  AtomicFile file(output.destination.path);
  file.append(io::npy_header(type.array_shape(), io::npy_type(type, output.frame_encoding())));
  for (const auto& [first, rows] : bands_of(type, output.precision)) {
    const Reply reply =
        simulation.submit({.windows = {window_on_rows(output.field, first, rows)}}).get();
    file.append(io::as_text(reply.windows[0].bytes()));
  }
  file.commit(durability);
}

}  // namespace

Outputs::Outputs(const RunOptions& options, const Simulation& simulation,
                 const std::optional<detail::EnsembleInfo>& ensemble, const Checkpoint* resumed,
                 const Log& log)
    : precision_(simulation.status().precision),
      durability_(resumed != nullptr || options.checkpoint.path ? Durability::synced
                                                                : Durability::cached),
      has_until_(options.until.has_value()),
      printer_(options.print) {
  for (const OutputSpec& spec : options.outputs) {
    FieldInfo field = find_readable(spec.field, simulation.fields());
    const bool is_shared = ensemble && ensemble->shared.contains(field.name);
    if (is_shared) field.type = detail::with_members(field.type, ensemble->members);
    Output& output = outputs_.emplace_back(Output{spec, field, is_shared});
    if (is_printed(spec)) output.column = printer_.add_field(field);
    if (spec.path.empty()) continue;
    const io::Output file = file_of(output, 0);
    check_output(file, is_series(spec));
    output.original = version_of_file(file.destination.path);
    saver_.keep_new_datasets_of(file.destination.path);
  }
  keep_named_datasets(options);
  if (resumed != nullptr) continue_from(*resumed, options.steps, log);
}

/// An HDF5 file is not replaced as a whole if an output or an input names a dataset in it.
void Outputs::keep_named_datasets(const RunOptions& options) {
  for (const Output& output : outputs_) {
    if (output.spec.path.empty()) continue;
    const io::Destination destination = file_of(output, 0).destination;
    if (!destination.dataset.empty()) saver_.keep_datasets_of(destination.path);
  }
  for (const RunOptions::Source& source : options.sources)
    saver_.keep_datasets_of(io::Source(source.path).path);
  for (const std::string& name : options.loaded) {
    if (const io::Source source(name); !source.part.empty()) saver_.keep_datasets_of(source.path);
  }
}

void Outputs::open(std::int64_t time) {
  for (Output& output : outputs_) skip_to(output, time);
  for (Output& output : outputs_) {
    if (!is_series(output.spec)) continue;
    const std::int64_t every = *output.spec.every;
    if (durability_ == Durability::synced) {
      output.journal = std::make_unique<io::Journal>(
          file_of(output, 0), (output.next - output.first) / every, output.checksum, output.first);
    } else {
      output.series = saver_.open(file_of(output, 0));
    }
  }
}

/// Starts an output later if the caller has stepped the simulation past its next time.
void Outputs::skip_to(Output& output, std::int64_t time) {
  if (!output.spec.every || time <= output.next) return;
  if (output.first < output.next) {
    reject("cannot continue {}: it needs step {}, but the simulation is already at step {}",
           output.spec.path.string(), output.next, time);
  }
  output.first = output.next = round_up(time, *output.spec.every);
}

io::Output Outputs::file_of(const Output& output, std::int64_t time) const {
  const OutputSpec& spec = output.spec;
  io::Output file{io::Destination(path_at(spec, time)), output.field, precision_, spec.style,
                  spec.frames_per_second};
  if (is_series(spec)) file.every = spec.every;
  return file;
}

void Outputs::continue_from(const Checkpoint& checkpoint, std::optional<std::int64_t> steps,
                            const Log& log) {
  const std::vector<OutputNote> notes = read_output_notes(checkpoint.notes);
  const std::int64_t time = checkpoint.time;
  for (Output& output : outputs_) {
    const OutputSpec& spec = output.spec;
    if (spec.every) {
      const bool was_written = std::ranges::any_of(notes, [&](const OutputNote& note) {
        return note.field == spec.field && note.every == spec.every && !note.lacks;
      });
      output.first = output.next = round_up(time + (was_written ? 1 : 0), *spec.every);
    }
    if (spec.path.empty()) continue;
    const io::Output file = file_of(output, 0);
    saver_.keep_datasets_of(file.destination.path);
    if (const OutputNote* note = find_continued_series(spec, file, notes, time, log)) {
      if (steps) warn_of_shortened_series(file, *note, *steps, log);
      output.first = note->first;
      output.next = std::max(round_up(time + 1, note->every), note->first);
      if (output.next > output.first) output.last = output.next - note->every;
      output.checksum = note->checksum;
    }
  }
  for (OutputNote note : notes) {
    const auto is_there = [&](const Output& output) {
      return note.shares_target_with(output.spec);
    };
    if (!note.is_in_one_file() || std::ranges::any_of(outputs_, is_there)) continue;
    if (!note.lacks) note.lacks = round_up(time + 1, note.every);
    left_out_.push_back(std::move(note));
  }
}

Notes Outputs::notes(std::int64_t time) const {
  Notes notes;
  for (const OutputNote& note : left_out_) add_output_note(note, notes);
  for (const Output& output : outputs_) {
    if (!output.spec.every) continue;
    OutputNote note{output.spec.field, *output.spec.every, noted_file(output.spec), output.first};
    if (output.journal)
      note.checksum = output.journal->checksum_of(floor_div(time - note.first, note.every));
    add_output_note(note, notes);
  }
  return notes;
}

void Outputs::sync() const {
  for (const Output& output : outputs_) {
    if (output.journal) output.journal->sync();
  }
}

std::vector<Recording> Outputs::recordings() const {
  std::vector<Recording> all;
  for (const Output& output : outputs_) {
    if (output.spec.every) all.push_back({output.spec.field, *output.spec.every});
  }
  return all;
}

double Outputs::bytes_per_step() const {
  double bytes = 0;
  for (const Output& output : outputs_) {
    const std::size_t each = sizeof(Sample) + encoded_bytes(output.field.type, Encoding::f64);
    if (output.spec.every)
      bytes += static_cast<double>(each) / static_cast<double>(*output.spec.every);
  }
  return bytes;
}

void Outputs::write_samples(const Reply& reply, std::int64_t last_time) {
  auto samples = reply.recordings.begin();
  for (Output& output : outputs_) {
    if (!output.spec.every) continue;
    for (const Sample& sample : *samples++) {
      if (sample.time >= output.next && sample.time <= last_time) write(output, sample);
    }
  }
  // The latest row waits if it may turn out to be the final row, which gets more cells.
  const std::int64_t latest = std::min(reply.time, last_time);
  const bool prints_at_end = std::ranges::any_of(outputs_, [&](const Output& one) {
    return is_printed(one.spec) && (!one.spec.every || may_get_final_sample(one, latest));
  });
  printer_.print_rows_before(latest + (prints_at_end ? 0 : 1));
}

bool Outputs::may_get_final_sample(const Output& output, std::int64_t time) const {
  return has_until_ && output.spec.every && time % *output.spec.every != 0;
}

void Outputs::add_final_samples(const Simulation& simulation, std::int64_t time) {
  FirstFailure failure;
  for (Output& output : outputs_) {
    if (may_get_final_sample(output, time) && output.last != time && !output.has_failed)
      failure.attempt([&] { write(output, {time, simulation.read(output.spec.field)}); });
  }
  failure.throw_any();
}

bool Outputs::is_saved_in_bands(const Output& output) const {
  return !output.spec.path.empty() && !output.is_shared &&
         is_banded(output.field.type, precision_) &&
         file_of(output, 0).destination.format == io::Format::npy;
}

void Outputs::write_final(const Simulation& simulation, std::int64_t time) {
  FirstFailure failure;
  for (Output& output : outputs_) {
    if (!output.spec.every && output.next <= time)
      failure.attempt([&] { write_final(output, simulation, time); });
  }
  failure.throw_any();
}

void Outputs::write_final(Output& output, const Simulation& simulation, std::int64_t time) {
  if (is_saved_in_bands(output) && simulation.time() == time) {
    save_in_bands(file_of(output, time), simulation, durability_);
    output.next = time + 1;
    return;
  }
  Reply reply = simulation.submit({.reads = {output.spec.field}}).get();
  if (reply.time == time || output.field.role == FieldRole::state)
    write(output, {time, std::move(reply.reads[0])});
}

void Outputs::write(Output& output, const Sample& sample) {
  const auto& [time, value] = sample;
  if (output.is_shared && value.shape() != output.field.type.array_shape())
    return write(output, {time, repeated(value, output.field.type)});
  output.next = time + 1;
  output.last = time;
  if (output.spec.receive) return output.spec.receive(sample);
  if (is_printed(output.spec)) return printer_.add_sample(output.column, time, value);
  const io::Output file = file_of(output, time);
  output.has_failed = true;
  Image picture;
  if (output.journal) {
    output.journal->append(file.frame_of(value, picture), {time});
  } else if (output.series) {
    output.series->append(file.frame_of(value, picture), {time});
  } else if (has_file_for_each_time(output.spec)) {
    io::Saver own(durability_);
    own.save(file, value, {time});
    own.commit();
  } else {
    saver_.save(file, value, {time});
  }
  output.has_failed = false;
}

void Outputs::warn_of_changed_files(const Log& log) const {
  for (const Output& output : outputs_) {
    if (output.spec.path.empty() || has_file_for_each_time(output.spec)) continue;
    const io::Destination file = file_of(output, 0).destination;
    std::error_code ignored;
    if (file.format == io::Format::hdf5 || !std::filesystem::is_regular_file(file.path, ignored) ||
        version_of_file(file.path) == output.original)
      continue;
    log.warn(fmt::format("another program wrote {} during this run, which now replaces it",
                         file.path.string()));
  }
}

void Outputs::close() {
  FirstFailure failure;
  std::vector<std::unique_ptr<io::Journal>> finished;
  for (Output& output : outputs_) {
    const std::unique_ptr<io::Series> series = std::move(output.series);
    std::unique_ptr<io::Journal> journal = std::move(output.journal);
    if (output.has_failed || !output.last) continue;
    if (series) failure.attempt([&] { series->finish(); });
    if (journal && failure.attempt([&] { journal->finish(saver_); }))
      finished.push_back(std::move(journal));
  }
  if (failure.attempt([&] { saver_.commit(); })) {
    for (const auto& journal : finished) journal->discard();
  }
  failure.attempt([&] { printer_.print_rows_before(std::numeric_limits<std::int64_t>::max()); });
  failure.throw_any();
}

}  // namespace pinion::runner
