#include "apps/cli/outputs.hpp"

#include <algorithm>
#include <limits>

#include "core/fields/bands.hpp"
#include "core/io/npy.hpp"
#include "core/support/messages.hpp"

namespace pinion::cli {
namespace {

/// A note's key is this and then the name of the file; its text is the first time.
std::string note_prefix(const OutputSpec& spec) {
  return fmt::format("output {}@{}=", spec.field, *spec.every);
}

std::string file_name(const OutputSpec& spec) {
  if (spec.path.empty()) return "-";
  const io::Destination destination(spec.path);
  return destination.path.filename().string() + destination.dataset;
}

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

const FieldInfo& readable(const std::string& name, const std::vector<FieldInfo>& fields) {
  const auto found = std::ranges::find(fields, name, &FieldInfo::name);
  if (found != fields.end()) return *found;
  Words names;
  for (const FieldInfo& field : fields) {
    if (!field.name.starts_with('(')) names.push_back(field.name);
  }
  reject("'{0}' cannot be read (a field that is no state or param needs the line `probe {0}`){1}",
         name, suggestion(name, names));
}

Outputs::Outputs(std::vector<OutputSpec> specs, const Simulation& simulation, Durability durability,
                 const Checkpoint* resumed, const Log& log)
    : precision_(simulation.status().precision), durability_(durability) {
  for (OutputSpec& spec : specs) {
    const FieldInfo& field = readable(spec.field, simulation.fields());
    Output& output = outputs_.emplace_back(Output{std::move(spec), field});
    if (output.spec.path.empty()) {
      output.column = printer_.add(field);
    } else {
      check_output(file_of(output, 0), output.spec.is_series());
    }
    if (resumed != nullptr && output.spec.every) continue_from(output, *resumed, log);
  }
  for (Output& output : outputs_) {
    if (!output.spec.is_series()) continue;
    const std::int64_t every = *output.spec.every;
    if (durability == Durability::synced) {
      output.journal =
          std::make_unique<io::Journal>(file_of(output, 0), (output.next - output.first) / every);
    } else {
      output.series = saver_.open(file_of(output, 0), output.first, every);
    }
  }
}

io::Output Outputs::file_of(const Output& output, std::int64_t time) const {
  const OutputSpec& spec = output.spec;
  return {io::Destination(spec.path_at(time)), output.field, precision_, spec.style,
          spec.frames_per_second};
}

void Outputs::continue_from(Output& output, const Checkpoint& checkpoint, const Log& log) const {
  const OutputSpec& spec = output.spec;
  const std::string prefix = note_prefix(spec);
  const bool was_written = std::ranges::any_of(
      checkpoint.notes, [&](const auto& note) { return note.first.starts_with(prefix); });
  output.first = output.next = round_up(checkpoint.time + (was_written ? 1 : 0), *spec.every);
  if (!spec.is_series()) return;

  const bool exists = io::Journal::has_predecessor(file_of(output, 0));
  for (const auto& [key, first] : checkpoint.notes) {
    if (key == prefix + file_name(spec)) {
      if (exists) output.first = parse_count(first, 0, "the checkpoint's note on " + spec.path);
      if (!exists)
        log.warn(
            fmt::format("{} is gone, so a new one starts at step {}", spec.path, output.first));
    } else if (exists && key.starts_with("output ") && key.ends_with('=' + file_name(spec)) &&
               file_of(output, 0).destination.format != io::Format::hdf5) {
      reject("cannot continue {}: it was the {}; ask for the same, or for another file", spec.path,
             key);
    }
  }
}

Outputs::Notes Outputs::notes() const {
  Notes notes;
  for (const Output& output : outputs_) {
    if (output.spec.every)
      notes[note_prefix(output.spec) + file_name(output.spec)] = std::to_string(output.first);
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

double Outputs::bytes_a_step() const {
  double bytes = 0;
  for (const Output& output : outputs_) {
    const std::size_t each = sizeof(Sample) + encoded_bytes(output.field.type, Encoding::f64);
    if (output.spec.every)
      bytes += static_cast<double>(each) / static_cast<double>(*output.spec.every);
  }
  return bytes;
}

void Outputs::take(const Reply& reply, std::int64_t last_time) {
  auto samples = reply.recordings.begin();
  for (Output& output : outputs_) {
    if (!output.spec.every) continue;
    for (const auto& [time, value] : *samples++) {
      if (time >= output.next && time <= last_time) write(output, time, value);
    }
  }
  // The latest row stays open if it could turn out to be the last, which has more cells.
  const bool prints_at_end = std::ranges::any_of(
      outputs_, [](const Output& one) { return one.spec.path.empty() && !one.spec.every; });
  printer_.print_rows_before(std::min(reply.time, last_time) + (prints_at_end ? 0 : 1));
}

bool Outputs::is_saved_in_bands(const Output& output) const {
  return !output.spec.path.empty() && is_banded(output.field.type, precision_) &&
         file_of(output, 0).destination.format == io::Format::npy;
}

void Outputs::end(const Simulation& simulation, std::int64_t time) {
  for (Output& output : outputs_) {
    if (output.spec.every || output.next > time) continue;
    if (is_saved_in_bands(output) && simulation.time() == time) {
      save_in_bands(file_of(output, time), simulation, durability_);
      output.next = time + 1;
      continue;
    }
    const Reply reply = simulation.submit({.reads = {output.spec.field}}).get();
    if (reply.time == time || output.field.role == FieldRole::state)
      write(output, time, reply.reads[0]);
  }
}

void Outputs::write(Output& output, std::int64_t time, const Array& value) {
  output.next = time + 1;
  if (output.spec.path.empty()) return printer_.take(output.column, time, value);
  const io::Output file = file_of(output, time);
  output.has_failed = true;
  Image picture;
  if (output.journal) {
    output.journal->append(file.frame_of(value, picture));
  } else if (output.series) {
    output.series->append(file.frame_of(value, picture));
  } else if (output.spec.has_file_for_each_time()) {
    io::Saver own(durability_);
    own.save(file, value, time);
    own.commit();
  } else {
    saver_.save(file, value, time);
  }
  output.has_failed = false;
}

void Outputs::close() {
  // One file that fails must not cost the others.
  std::exception_ptr failure;
  const auto succeeds = [&](const auto& work) {
    try {
      work();
      return true;
    } catch (const Error&) {
      if (!failure) failure = std::current_exception();
      return false;
    }
  };
  std::vector<std::unique_ptr<io::Journal>> finished;
  for (Output& output : outputs_) {
    const std::unique_ptr<io::Series> series = std::move(output.series);
    std::unique_ptr<io::Journal> journal = std::move(output.journal);
    if (output.has_failed || output.next <= output.first) continue;
    if (series) succeeds([&] { series->finish(); });
    if (journal && succeeds([&] { journal->finish(saver_, output.first, *output.spec.every); }))
      finished.push_back(std::move(journal));
  }
  if (succeeds([&] { saver_.commit(); })) {
    for (const auto& journal : finished) journal->discard();
  }
  succeeds([&] { printer_.print_rows_before(std::numeric_limits<std::int64_t>::max()); });
  if (failure) std::rethrow_exception(failure);
}

}  // namespace pinion::cli
