// What `--print` and `--save` ask for.
#pragma once

#include <pinion/image.hpp>

#include "apps/cli/command_line.hpp"

namespace pinion::cli {

/// `NAME`, or `NAME@K`.
struct Sampled {
  std::string field;
  std::optional<std::int64_t> every;
};

/// Without an interval of its own, it takes that of `--every`.
Sampled parse_sampled(const std::string& text, const CommandLine& line);

/// One `--print` or `--save`. Without an interval, the field is wanted once, at the end.
struct OutputSpec : Sampled {
  /// Empty for standard output.
  std::string path{};
  ImageStyle style{};
  double frames_per_second = 25;

  /// With the time in place of `{step}`.
  std::string path_at(std::int64_t time) const;
  bool has_file_for_each_time() const { return path_at(0) != path; }
  /// Whether it is one file with a leading time axis.
  bool is_series() const { return every && !path.empty() && !has_file_for_each_time(); }
};

std::vector<Option> output_options();

/// Refuses a path that cannot be written.
std::vector<OutputSpec> parse_outputs(const CommandLine& line);

}  // namespace pinion::cli
