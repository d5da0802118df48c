// What `--sensor` reads.
#pragma once

#include <memory>
#include <pinion/host.hpp>

#include "apps/cli/command_line.hpp"
#include "core/support/log.hpp"

namespace pinion::cli {

Option sensor_option();

class Feed;

class Feeds {
 public:
  /// Connects each source to its sensor. Refuses a file that does not fit it.
  Feeds(const CommandLine& line, Circuit& circuit, const Log& log);

  /// Once the run is over: why it fell short, if a source is the cause.
  std::optional<std::string> shortfall(std::optional<std::int64_t> steps) const;
  bool can_rewind() const;

 private:
  std::vector<std::shared_ptr<Feed>> all_;
};

}  // namespace pinion::cli
