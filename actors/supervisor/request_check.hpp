// Validates requests against a plan, and resolves their field names.
#pragma once

#include <deque>
#include <functional>
#include <pinion/request.hpp>

#include "actors/compile/compiled.hpp"

namespace pinion::actors {

struct CheckedRecording {
  std::uint32_t field = 0;
  std::int64_t every = 1;
};

using CheckedRecordings = std::vector<CheckedRecording>;

/// The time and values from which a restored simulation starts.
struct RestorePoint {
  std::int64_t time = 0;
  /// The number of frames that each of the plan's sensors had given.
  std::vector<std::int64_t> positions{};
  std::vector<WritePlane> writes{};
  /// Functions that read the states which are not in memory, one part each. A part is read when a
  /// batch has room for it.
  std::deque<std::function<Patch()>> parts{};
};

/// A valid request, with its field names resolved to numbers.
struct CheckedRequest {
  ParamValues sets{};
  bool reset = false;
  std::optional<RestorePoint> restore_point{};
  std::vector<WritePlane> writes{};
  std::int64_t steps = 0;
  CheckedRecordings recordings{};
  std::vector<std::uint32_t> reads{};
  std::vector<ReadField> windows{};
  bool checkpoint = false;
  /// The checkpoint entries that take their values from the last elements of `reads`, in order.
  std::vector<std::size_t> entries_read{};
  bool run = false;
  std::vector<std::uint32_t> keeps{};
  std::optional<std::int64_t> time{};

  /// Returns whether the request, once it has begun, needs no further batch.
  bool is_sent() const { return !reset && steps == 0; }
  bool has_reads() const { return !reads.empty() || !windows.empty() || !keeps.empty(); }
  bool only_reads() const { return is_sent() && sets.empty() && writes.empty() && !run && !time; }
};

/// Throws unless the whole request is valid. `params` are the values that will hold just before it.
CheckedRequest check_request(const Request& request, const Compiled& compiled,
                             const ParamValues& params, bool omits_large_states = false);

/// Returns a summary for the log, such as "set feed; step 10; read u".
std::string describe(const Request& request);

/// Returns the writes that store these param values, which must already have been checked.
std::vector<WritePlane> param_writes(const ParamValues& values, const Plan& plan);

/// Returns the writes that apply a patch. Throws unless the patch fits its field.
std::vector<WritePlane> patch_writes(const Patch& patch, const Plan& plan);

/// Returns the number of the field with this name. If there is none, it throws an error that
/// suggests a name.
std::uint32_t find_field(const std::string& name, const Plan& plan);

}  // namespace pinion::actors
