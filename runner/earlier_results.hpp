// Keeps a run from replacing, unasked, what an earlier run has written.
#pragma once

#include "core/io/writing/saver.hpp"
#include "core/support/log.hpp"
#include "runner/output_notes.hpp"

namespace pinion::runner {

/// Refuses a run that would replace the checkpoint of an unfinished run which has got further. It
/// warns if that run had finished. `start` is the time at which this run starts.
void check_earlier_checkpoint(const RunOptions& options, const std::vector<FieldInfo>& fields,
                              std::int64_t start, const Log& log);

/// Refuses a new run that would empty a journal which an unfinished checkpoint beside its own
/// needs. It warns of any other journal that it empties.
void check_left_journals(const RunOptions& options, const Log& log);

/// Refuses a resumed run whose checkpoint, report or trace would replace a series that led up to
/// it.
void check_series_are_kept(const RunOptions& options, const std::filesystem::path& trace,
                           const Checkpoint& resumed);

/// Warns if a finished series that a resumed run continues goes on past `steps`, its final time.
void warn_of_shortened_series(const io::Output& file, const OutputNote& note, std::int64_t steps,
                              const Log& log);

/// Returns the note of the series that an output of a resumed run continues, or null if it starts a
/// new file. Refuses an output that would replace a series, or leave a gap in one. `file` is where
/// the output goes, and `time` is the checkpoint's.
const OutputNote* find_continued_series(const OutputSpec& spec, const io::Output& file,
                                        const std::vector<OutputNote>& notes, std::int64_t time,
                                        const Log& log);

}  // namespace pinion::runner
