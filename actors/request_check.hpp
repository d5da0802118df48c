#pragma once

#include <pinion/simulation.hpp>

#include "actors/compile.hpp"

namespace pinion::actors {

/// A request with its names resolved.
struct CheckedRequest {
  struct Recorded {
    std::uint32_t field;
    std::int64_t every;
  };

  ParamValues sets{};
  bool reset = false;
  std::vector<WritePlane> writes{};
  std::int64_t steps = 0;
  std::vector<Recorded> recordings{};
  std::vector<std::uint32_t> reads{};

  bool only_reads() const { return sets.empty() && !reset && writes.empty() && steps == 0; }
};

/// Throws unless all of the request is valid, given the params as they will be before it.
CheckedRequest check_request(const Request& request, const Compiled& compiled,
                             const ParamValues& params);

/// The writes that put values into params.
std::vector<WritePlane> param_writes(const ParamValues& values, const Plan& plan);

/// The number of a field. Throws, with a suggestion, if it has none.
std::uint32_t find_field(const std::string& name, const Plan& plan);

}  // namespace pinion::actors
