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

/// Where a restored simulation starts.
struct RestorePoint {
  std::int64_t time = 0;
  /// For each of the plan's sensors.
  std::vector<std::int64_t> positions{};
  std::vector<WritePlane> writes{};
  /// The states that are not in memory. Each band is read when a batch has room for it.
  std::deque<std::function<Patch()>> bands{};
};

/// A request with its names resolved.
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
  /// The checkpoint's entries whose values are the last of the reads.
  std::vector<std::size_t> entries_read{};
  bool run = false;

  /// Whether, once begun, it needs no further batch.
  bool is_sent() const { return !reset && steps == 0; }
  bool only_reads() const { return is_sent() && sets.empty() && writes.empty() && !run; }
};

/// Throws unless all of the request is valid, given the params as they will be before it.
CheckedRequest check_request(const Request& request, const Compiled& compiled,
                             const ParamValues& params, bool omits_large_states = false);

/// "set feed; step 10; read u"
std::string describe(const Request& request);

/// The writes that put values, which have been checked, into params.
std::vector<WritePlane> param_writes(const ParamValues& values, const Plan& plan);

/// Throws unless the patch fits.
std::vector<WritePlane> patch_writes(const Patch& patch, const Plan& plan);

/// The number of a field. Throws, with a suggestion, if it has none.
std::uint32_t find_field(const std::string& name, const Plan& plan);

}  // namespace pinion::actors
