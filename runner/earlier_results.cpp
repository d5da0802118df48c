#include "runner/earlier_results.hpp"

#include <algorithm>

#include "core/io/checkpoint.hpp"
#include "core/io/writing/finished_series.hpp"
#include "core/io/writing/journal.hpp"
#include "core/support/arithmetic.hpp"
#include "core/support/messages.hpp"
#include "runner/checkpoint_writer.hpp"

namespace pinion::runner {
namespace {

bool has_journal(const OutputSpec& spec) {
  return is_series(spec) &&
         io::Journal::is_left_for({io::Destination(spec.path), {spec.field, FieldRole::probe, {}}});
}

/// A file that the checkpoint does not mention may be from an earlier try of this same run.
void check_unknown_series(const OutputSpec& spec, const io::Output& file, std::int64_t time,
                          const Log& log) {
  const std::optional<std::int64_t> first = first_step_in(file);
  if (first && *first < time) {
    reject(
        "cannot write {}: it has frames from step {} on, and is no series of the run that wrote "
        "the "
        "checkpoint; ask for another file, or move it away",
        spec.path.string(), *first);
  }
  if (!first && is_series(spec)) {
    log.warn(fmt::format(
        "{} is no series of the run that wrote the checkpoint, so a new one replaces it",
        spec.path.string()));
  }
}

/// Whether a series of a checkpoint has later frames, which a run that resumed it has added.
bool goes_on_after(const Checkpoint& checkpoint, const OutputSpec& spec,
                   const std::vector<FieldInfo>& fields) {
  const auto field = std::ranges::find(fields, spec.field, &FieldInfo::name);
  if (!is_series(spec) || field == fields.end()) return false;
  return std::ranges::any_of(read_output_notes(checkpoint), [&](const OutputNote& note) {
    return note.shares_target_with(spec) &&
           io::Journal::finished_file_has({io::Destination(spec.path), *field}, note.frames);
  });
}

bool is_unfinished_checkpoint_of(const OutputSpec& spec, const std::filesystem::path& path) {
  const std::optional<Checkpoint> checkpoint = io::peek_at_checkpoint(path);
  return checkpoint && checkpoint->notes.contains(unfinished_note_key) &&
         std::ranges::any_of(read_output_notes(*checkpoint),
                             [&](const OutputNote& note) { return note.shares_target_with(spec); });
}

}  // namespace

void check_earlier_checkpoint(const RunOptions& options, const std::vector<FieldInfo>& fields,
                              std::int64_t start, const Log& log) {
  if (!options.checkpoint.path) return;
  const std::string path = *options.checkpoint.path;
  const std::optional<Checkpoint> earlier = io::peek_at_checkpoint(path);
  if (!earlier || earlier->time <= start) return;
  const std::string resume = option_name(options, "resume");
  const auto shows_later_run = [&](const OutputSpec& spec) {
    return goes_on_after(*earlier, spec, fields);
  };
  if ((earlier->notes.contains(unfinished_note_key) &&
       std::ranges::none_of(options.outputs, shows_later_run)) ||
      std::ranges::any_of(options.outputs, has_journal)) {
    reject(
        "{0} is the checkpoint of a run that has not finished, at step {1}; go on from it with {2} "
        "{0}, or delete it to start again",
        path, earlier->time, resume);
  }
  // The same run again will write the same checkpoint.
  if (earlier->time == options.steps) return;
  log.warn(fmt::format(
      "this run will replace {0}, the checkpoint of step {1}; {2} {0} would go on from it", path,
      earlier->time, resume));
}

void check_left_journals(const RunOptions& options, const Log& log) {
  if (!options.checkpoint.path) return;
  const std::filesystem::path own = resolved_path(*options.checkpoint.path);
  for (const OutputSpec& spec : options.outputs) {
    if (!has_journal(spec)) continue;
    std::error_code ignored;
    for (const std::filesystem::path& path :
         std::filesystem::directory_iterator(own.parent_path(), ignored)) {
      if (path == own || path.extension() != own.extension()) continue;
      if (!is_unfinished_checkpoint_of(spec, path)) continue;
      reject(
          "cannot write {}: the run that wrote {} has not finished it; go on with that run, "
          "delete its checkpoint, or ask for another file",
          spec.path.string(), path.string());
    }
    log.warn(fmt::format("this run starts {} again, which an earlier run did not finish",
                         spec.path.string()));
  }
}

void check_series_are_kept(const RunOptions& options, const std::filesystem::path& trace,
                           const Checkpoint& resumed) {
  for (const OutputNote& note : read_output_notes(resumed)) {
    for (const auto& path :
         {options.checkpoint.path.value_or(""), options.report.value_or(""), trace}) {
      std::error_code ignored;
      if (path.filename() == note.file && std::filesystem::is_regular_file(path, ignored) &&
          !io::peek_at_checkpoint(path))
        reject("cannot write {}: it is the output {}; ask for another file", path.string(),
               note.spelling());
    }
  }
}

void warn_of_shortened_series(const io::Output& file, const OutputNote& note, std::int64_t steps,
                              const Log& log) {
  if (io::Journal::is_left_for(file) || steps < note.first) return;
  if (!io::Journal::finished_file_has(file, (steps - note.first) / note.every + 1)) return;
  log.warn(fmt::format("{} has frames after step {}, which this run will remove",
                       file.destination.path.string(), steps));
}

const OutputNote* find_continued_series(const OutputSpec& spec, const io::Output& file,
                                        const std::vector<OutputNote>& notes, std::int64_t time,
                                        const Log& log) {
  if (spec.path.empty() || has_file_for_each_time(spec)) return nullptr;
  const std::string path = spec.path;
  const auto is_there = [&](const OutputNote& note) { return note.shares_target_with(spec); };
  const auto is_same = [&](const OutputNote& note) {
    return is_there(note) && note.field == spec.field && note.has_interval_of(spec);
  };
  const auto same = std::ranges::find_if(notes, is_same);
  const auto other = std::ranges::find_if(notes, is_there);
  if (!is_written(file)) {
    if (same != notes.end()) {
      log.warn(fmt::format("{} is gone, so a new one starts {} step {}",
                           io::writing::finished_name(file), same->every_time ? "after" : "at",
                           same->every_time ? time : round_up(time + 1, same->every)));
    }
    return nullptr;
  }
  if (other == notes.end()) {
    check_unknown_series(spec, file, time, log);
    return nullptr;
  }
  if (same == notes.end()) {
    reject("cannot continue {}: it was the output {}; ask for the same, or for another file", path,
           other->spelling());
  }
  if (same->lacks && *same->lacks <= time) {
    reject(
        "cannot continue {}: it lacks step {}, which a run without this output has passed; ask for "
        "another file",
        path, *same->lacks);
  }
  return &*same;
}

}  // namespace pinion::runner
