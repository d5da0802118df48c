#pragma once

#include <memory>
#include <pinion/config.hpp>
#include <string_view>

namespace spdlog {
class logger;
}

namespace pinion {

/// All that the library prints, on standard error or into the config's sink. Copies share one
/// logger.
class Log {
 public:
  explicit Log(const Config& config);

  void warn(std::string_view message) const;
  /// For output that a switch has asked for.
  void print(std::string_view message) const;

  bool explains(Topic topic) const;
  /// Prints only if `verbose` has the topic.
  void explain(Topic topic, std::string_view message) const;

 private:
  std::shared_ptr<spdlog::logger> logger_;
  std::vector<Topic> topics_;
};

}  // namespace pinion
