// Reads back the series that an earlier run has finished, in any format. Every failure is an
// InputError.
#pragma once

#include <functional>

#include "core/io/writing/output.hpp"

namespace pinion::io::writing {

/// Returns the output's file, with its place in a file that holds several fields.
std::string finished_name(const Output& output);

/// Takes a frame, and its moment if the file records that.
using FrameVisitor = std::function<void(const Frame&, const std::optional<Moment>&)>;

/// Visits the first `frames` frames, in the output's own type and encoding.
void read_finished_series(const Output& output, std::int64_t frames, const FrameVisitor& visit);

bool has_finished_frame(const Output& output, std::int64_t frame);

/// Whether the output's file exists, and has its place taken or is of another kind.
bool has_finished_field(const Output& output);

std::optional<std::int64_t> first_finished_step(const Output& output);

}  // namespace pinion::io::writing
