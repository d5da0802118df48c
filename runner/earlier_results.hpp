// Keeps a run from replacing, unasked, what an earlier run has written.
#pragma once

#include "core/io/saver.hpp"
#include "core/support/log.hpp"
#include "runner/output_notes.hpp"

namespace pinion::runner {

/// Refuses a run that would replace the checkpoint of an unfinished run which has got further. It
/// warns if that run had finished. `start` is the time at which this run starts.
void check_earlier_checkpoint(const RunOptions& options, std::int64_t start, const Log& log);

/// Returns the note of the series that an output of a resumed run continues, or null if it starts a
/// new file. Refuses an output that would replace a series, or leave a gap in one. `file` is where
/// the output goes, and `time` is the checkpoint's.
const OutputNote* find_continued_series(const OutputSpec& spec, const io::Output& file,
                                        const std::vector<OutputNote>& notes, std::int64_t time,
                                        const Log& log);

}  // namespace pinion::runner
