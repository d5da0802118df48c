// What the parts of the runner derive from `RunOptions`.
#pragma once

#include <pinion/runner.hpp>

namespace pinion::runner {

using OutputSpec = RunOptions::Output;

/// Returns what a message should call a member of the options, such as "steps".
std::string option_name(const RunOptions& options, const std::string& member);

/// Returns an output's path, with the time in place of `{step}` or of a form such as `{step:06}`.
std::string path_at(const OutputSpec& spec, std::int64_t time);
bool has_file_for_each_time(const OutputSpec& spec);
/// Whether an output is written again and again, by steps or by the clock.
inline bool has_interval(const OutputSpec& spec) { return spec.every || spec.every_time; }
/// Whether an output is one file with a leading time axis.
bool is_series(const OutputSpec& spec);
/// Whether an output goes into the CSV of `RunOptions::print`.
bool is_printed(const OutputSpec& spec);

/// Tells the compiler which fields the outputs will record, so that launches can take the samples.
void announce_recordings(const RunOptions& options, Circuit& circuit);

/// Finds the field that an option names. Throws an InputError if no such field can be read.
const FieldInfo& find_readable(const std::string& name, const std::vector<FieldInfo>& fields);

/// Returns the type of the sensor that a source names. Throws an InputError if there is none.
FieldType sensor_type(const std::string& name, const Circuit& circuit);
/// Returns what messages call a source, such as "--sensor wind=wind.csv".
std::string source_label(const RunOptions& options, const RunOptions::Source& source);
/// Whether a source is standard input or a pipe, and so can be read only once.
bool is_pipe(const std::filesystem::path& source);

}  // namespace pinion::runner
