#include "core/support/log.hpp"

#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_sinks.h>

#include <algorithm>

namespace pinion {

Log::Log(const Config& config)
    : logger_(std::make_shared<spdlog::logger>("pinion",
                                               std::make_shared<spdlog::sinks::stderr_sink_mt>())),
      topics_(config.verbose) {
  logger_->set_pattern("%v");
}

void Log::warn(std::string_view message) const { logger_->warn("pinion: warning: {}", message); }

void Log::print(std::string_view message) const { logger_->info("{}", message); }

bool Log::explains(Topic topic) const { return std::ranges::count(topics_, topic) > 0; }

void Log::explain(Topic topic, std::string_view message) const {
  if (explains(topic)) print(message);
}

}  // namespace pinion
