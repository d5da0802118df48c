#include "actors/base/trace.hpp"

#include <algorithm>
#include <cmath>

#include "core/support/files.hpp"
#include "core/support/messages.hpp"
#include "core/support/text.hpp"

namespace pinion::actors {
namespace {

/// This size holds about a million spans, which trace viewers can still open.
constexpr std::size_t max_bytes = 128 << 20;

std::string name_event(std::string_view kind, int process, int thread, const std::string& name) {
  return fmt::format(R"({{"ph":"M","name":"{}_name","pid":{},"tid":{},"args":{{"name":{}}}}},)"
                     "\n",
                     kind, process, thread, as_json(name));
}

}  // namespace

Trace::Trace(std::filesystem::path path) : path_(std::move(path)) {
  AtomicFile::check_writable(path_);
}

int Trace::add_process(const std::string& device) {
  const std::scoped_lock lock(mutex_);
  ++processes_;
  events_ +=
      name_event("process", processes_, 0, fmt::format("simulation {} on {}", processes_, device));
  return processes_;
}

int Trace::thread_for(int process, const Span& span) {
  std::vector<Lane>& lanes = lanes_[{process, span.track}];
  auto lane = std::ranges::find_if(lanes, [&](Lane one) { return one.busy_until <= span.start; });
  if (lane == lanes.end()) {
    events_ += name_event(
        "thread", process, ++threads_,
        lanes.empty() ? span.track : fmt::format("{} ({})", span.track, lanes.size() + 1));
    lane = lanes.insert(lane, {threads_, 0});
  }
  lane->busy_until = span.end;
  return lane->thread;
}

void Trace::add(int process, const Span& span) {
  const std::scoped_lock lock(mutex_);
  if (events_.size() > max_bytes) {
    ++dropped_;
    return;
  }
  const int thread = thread_for(process, span);
  // Both ends are rounded in the same way, so that adjacent spans never overlap.
  const double start = std::round(1e9 * span.start);
  events_ += fmt::format(R"({{"ph":"X","name":{},"pid":{},"tid":{},"ts":{:.3f},"dur":{:.3f}{}}},)"
                         "\n",
                         as_json(span.label), process, thread, start / 1e3,
                         (std::round(1e9 * span.end) - start) / 1e3,
                         span.task ? fmt::format(R"(,"args":{{"time":{}}})", span.task->time) : "");
}

void Trace::write(const Log& log) const {
  const std::scoped_lock lock(mutex_);
  if (dropped_ > 0)
    log.warn(fmt::format("the trace is full, and lacks the last {}", counted(dropped_, "span")));
  try {
    AtomicFile file(path_);
    file.append("{\"traceEvents\":[\n");
    file.append(std::string_view(events_).substr(0, events_.rfind(',')));
    file.append("\n]}\n");
    file.commit();
  } catch (const Error& error) {
    log.warn(error.what());
  }
}

}  // namespace pinion::actors
