// `--print`, `--save`, and the options that say how pictures are drawn.
#pragma once

#include <pinion/runner.hpp>

#include "apps/cli/command_line.hpp"

namespace pinion::cli {

/// A field and its interval, written as `NAME` or `NAME@K`.
struct FieldAndInterval {
  std::string field;
  std::optional<std::int64_t> every;
};

/// Parses `NAME@K`. A plain `NAME` takes the interval of `--every`, if that is given.
FieldAndInterval parse_field_and_interval(const std::string& text, const CommandLine& line);

/// Describes `--save`, `--print` and `--every`.
/// Returns the value of an option that takes a time of the clock.
std::optional<double> parse_clock_time(const CommandLine& line, const std::string& option);

std::vector<Option> series_options();
std::vector<Option> picture_options();

/// Returns an output for each `--print`, and then one for each `--save`, in the default style.
std::vector<RunOptions::Output> parse_outputs(const CommandLine& line);
/// Applies `--colormap`, `--range`, `--slice`, `--fps` and `--magnitude` to the outputs that are
/// pictures. Refuses one that applies to none.
void apply_picture_options(const CommandLine& line, std::vector<RunOptions::Output>& outputs);

}  // namespace pinion::cli
