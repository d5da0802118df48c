#include "core/support/log.hpp"

#include <spdlog/logger.h>
#include <spdlog/sinks/base_sink.h>

#include <algorithm>
#include <cstdio>
#include <mutex>

namespace pinion {
namespace {

void write_to_standard_error(LogLevel level, std::string_view message) {
  const std::string line =
      fmt::format("{}{}\n", level == LogLevel::warning ? "pinion: warning: " : "", message);
  std::fwrite(line.data(), 1, line.size(), stderr);
}

class FunctionSink final : public spdlog::sinks::base_sink<std::mutex> {
 public:
  explicit FunctionSink(LogSink function) : function_(std::move(function)) {}

 private:
  void sink_it_(const spdlog::details::log_msg& entry) override {
    function_(entry.level >= spdlog::level::warn ? LogLevel::warning : LogLevel::info,
              {entry.payload.data(), entry.payload.size()});
  }
  void flush_() override {}

  LogSink function_;
};

}  // namespace

Log::Log(const Config& config)
    : logger_(std::make_shared<spdlog::logger>(
          "pinion", std::make_shared<FunctionSink>(config.log_sink ? config.log_sink
                                                                   : write_to_standard_error))),
      topics_(config.verbose) {}

void Log::warn(std::string_view message) const { logger_->log(spdlog::level::warn, message); }

void Log::print(std::string_view message) const { logger_->log(spdlog::level::info, message); }

bool Log::explains(Topic topic) const { return std::ranges::count(topics_, topic) > 0; }

void Log::explain(Topic topic, std::string_view message) const {
  if (explains(topic)) print(message);
}

}  // namespace pinion
