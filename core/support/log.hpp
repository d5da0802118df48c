#pragma once

#include <memory>
#include <pinion/config.hpp>
#include <string_view>

namespace spdlog {
class logger;
}

namespace pinion {

/// Takes everything that the library prints, and writes it to standard error or to the config's
/// sink. Copies share one logger.
class Log {
 public:
  explicit Log(const Config& config);

  void warn(std::string_view message) const;
  /// Prints output that a switch has asked for.
  void print(std::string_view message) const;

  /// Returns whether the `verbose` switch has the topic.
  bool explains(Topic topic) const;
  /// Prints the message only if the `verbose` switch has the topic.
  void explain(Topic topic, std::string_view message) const;

 private:
  std::shared_ptr<spdlog::logger> logger_;
  std::vector<Topic> topics_;
};

}  // namespace pinion
