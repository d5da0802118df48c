// What a file records about a run, beside the values of its fields.
#pragma once

#include <pinion/metadata.hpp>

namespace pinion::io {

/// When a sample was taken.
struct Moment {
  std::int64_t step = 0;
  /// The clock's value. There is none without a clock, and one for each member if
  /// `Metadata::Clock::differs_by_member`.
  std::vector<double> clock{};
};

struct RunInfo {
  /// A field that the members of an ensemble share is written once for each, so here every field
  /// of an ensemble has the axis of members.
  Metadata metadata{};
  /// The name of the model's file, without its folder, and its text. Both are empty for a circuit
  /// that came from no file.
  std::string model_name{};
  std::string model_text{};
  /// JSON objects with the values of the consts, and of the params at the start of the run.
  std::string consts = "{}";
  std::string params = "{}";
  /// The CF calendar of the clock's dates. It is empty unless forcing data has given one.
  std::string calendar{};
};

}  // namespace pinion::io
