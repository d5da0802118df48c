// The members of `Outputs` by which a resumed run continues the series of an earlier one.
#include <algorithm>

#include "core/support/arithmetic.hpp"
#include "core/support/messages.hpp"
#include "runner/earlier_results.hpp"
#include "runner/outputs.hpp"

namespace pinion::runner {
namespace {

constexpr const char* calendar_note_key = "calendar";

/// A resumed run keeps the clock's calendar, even without the forcing data that gave it.
void continue_calendar(const Checkpoint& checkpoint, std::string& calendar) {
  const auto noted = checkpoint.notes.find(calendar_note_key);
  if (noted == checkpoint.notes.end()) return;
  if (!calendar.empty() && calendar != noted->second) {
    reject("the forcing data has the calendar '{}', but the run that wrote the checkpoint had '{}'",
           calendar, noted->second);
  }
  calendar = noted->second;
}

}  // namespace

void Outputs::continue_from(const Checkpoint& checkpoint, const RunOptions& options,
                            const Log& log) {
  continue_calendar(checkpoint, run_->calendar);
  const std::vector<OutputNote> notes = read_output_notes(checkpoint);
  const std::int64_t time = checkpoint.time;
  for (Output& output : outputs_) {
    const OutputSpec& spec = output.spec;
    if (has_interval(spec)) {
      const bool was_written = std::ranges::any_of(notes, [&](const OutputNote& note) {
        return note.field == spec.field && note.has_interval_of(spec) && !note.lacks;
      });
      output.first = output.next = round_up(time + (was_written ? 1 : 0), spec.every.value_or(1));
    }
    if (spec.path.empty()) continue;
    const io::Output file = file_of(output, 0);
    saver_.keep_datasets_of(file.destination.path);
    if (const OutputNote* note = find_continued_series(spec, file, notes, time, log)) {
      output.may_shorten_file = spec.every_time || options.end_time;
      if (options.steps && !output.may_shorten_file)
        warn_of_shortened_series(file, *note, *options.steps, log);
      output.first = note->first;
      output.next = std::max(round_up(time + 1, note->every), note->first);
      if (note->frames > 0) output.last = note->last;
      output.earlier_frames = note->frames;
      output.earlier_last = note->last;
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

OutputNote Outputs::note_on(const Output& output, std::int64_t time) const {
  const OutputSpec& spec = output.spec;
  OutputNote note{.field = spec.field,
                  .every = spec.every.value_or(1),
                  .file = noted_file(spec),
                  .first = output.first,
                  .every_time = spec.every_time};
  if (spec.every) {
    note.frames = frames_between(note.first, time, note.every);
  } else {
    // A run that has gone back to a checkpoint has samples of later times too.
    const auto later = std::ranges::upper_bound(output.times, time);
    note.frames = output.earlier_frames + (later - output.times.begin());
    note.last = later == output.times.begin() ? output.earlier_last : later[-1];
  }
  if (output.journal) note.checksum = output.journal->checksum_of(note.frames - 1);
  return note;
}

Notes Outputs::notes(std::int64_t time) const {
  Notes notes;
  if (!run_->calendar.empty()) notes[calendar_note_key] = run_->calendar;
  for (const OutputNote& note : left_out_) add_output_note(note, notes);
  for (const Output& output : outputs_) {
    if (has_interval(output.spec)) add_output_note(note_on(output, time), notes);
  }
  return notes;
}

void Outputs::sync() const {
  for (const Output& output : outputs_) {
    if (output.journal) output.journal->sync();
  }
}

}  // namespace pinion::runner
