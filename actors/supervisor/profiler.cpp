#include "actors/supervisor/profiler.hpp"

#include <algorithm>
#include <set>
#include <tuple>

#include "core/support/messages.hpp"

namespace pinion {

std::string to_string(const Profile& profile) {
  std::size_t width = 6;
  for (const KernelProfile& kernel : profile.kernels) width = std::max(width, kernel.name.size());
  std::string text = fmt::format("profile of {}:\n  {:{}}  {:6} {:>9} {:>11} {:>7} {:>9}  lines",
                                 counted(profile.steps, "step"), "kernel", width, "where", "count",
                                 "mean us", "share", "GB/s");
  for (const KernelProfile& kernel : profile.kernels) {
    const double mean = kernel.seconds / static_cast<double>(kernel.count);
    text +=
        fmt::format("\n  {:{}}  {:6} {:9} {:11.2f} {:>7} {:9.1f}  {}", kernel.name, width,
                    kernel.is_on_host ? "host" : "device", kernel.count, 1e6 * mean,
                    kernel.share > 0 ? fmt::format("{:.1f}%", 100 * kernel.share) : "-",
                    mean > 0 ? 1e-9 * static_cast<double>(kernel.bytes) / mean : 0, kernel.lines);
  }
  if (!profile.build.empty()) text += "\nbuild:";
  for (const auto& [name, seconds] : profile.build)
    text += fmt::format("\n  {:20} {:10.3f} ms", name, 1e3 * seconds);
  return text;
}

namespace actors {
namespace {

std::int64_t bytes_of(const optimizer::Task& task, const optimizer::KernelCircuit& circuit) {
  std::int64_t bytes = 0;
  for (const RegisterIds* ids : {&task.reads, &task.writes}) {
    for (RegisterId id : *ids)
      bytes += element_count(circuit.registers[id].shape) *
               circuit.target.element_bytes(circuit.registers[id].format);
  }
  return bytes;
}

}  // namespace

Profiler::Profiler(const Compiled& compiled, std::shared_ptr<Trace> trace)
    : config_(compiled.config),
      log_(compiled.log),
      trace_(std::move(trace)),
      process_(trace_ ? trace_->add_process(compiled.device_name()) : 0) {
  set_plan(compiled);
}

void Profiler::set_plan(const Compiled& compiled) {
  {
    const std::scoped_lock lock(mutex_);
    plan_ = compiled.plan;
    total_ = since_report_ = since_call_ = {};
  }
  add(compiled.spans);
}

std::shared_ptr<const Plan> Profiler::plan() const {
  const std::scoped_lock lock(mutex_);
  return plan_;
}

void Profiler::add(Spans spans) {
  if (spans.empty()) return;
  const std::scoped_lock lock(mutex_);
  std::ranges::stable_sort(spans, {}, &Span::start);
  // A device group's spans come from different members, so their starts may not follow their times.
  std::set<std::int64_t> passes;
  for (Span& span : spans) {
    if (span.is_building()) add_build_time(span);
    if (span.task && is_timed(config_)) {
      const optimizer::Phase& phase = plan_->circuit.phases[span.task->phase];
      if (phase.steps > 0 && passes.insert(span.task->time).second) {
        report_if_due();
        for (Totals* totals : {&total_, &since_report_, &since_call_}) totals->steps += phase.steps;
      }
      add_task(span);
      span.label = plan_->circuit.name_of(phase.tasks[span.task->task]);
    }
    if (trace_) trace_->add(process_, span);
  }
  report_if_due();
}

void Profiler::add_build_time(const Span& span) {
  auto known = std::ranges::find(build_, span.label, &BuildPhase::name);
  if (known == build_.end()) known = build_.insert(known, {span.label});
  known->seconds += span.seconds();
}

void Profiler::add_task(const Span& span) {
  for (Totals* totals : {&total_, &since_report_, &since_call_}) {
    Totals::Entry& entry = totals->tasks[{span.task->phase, span.task->task}];
    ++entry.count;
    entry.seconds += span.seconds();
  }
}

void Profiler::report_if_due() {
  const std::int64_t size = std::max(config_.profile_size, 1U);
  const std::int64_t reported = total_.steps - since_report_.steps;
  if (config_.profile && total_.steps / size > reported / size) print_and_clear(since_report_);
}

void Profiler::end_call() {
  if (!config_.dump_profile_on_execution) return;
  const std::scoped_lock lock(mutex_);
  print_and_clear(since_call_);
}

void Profiler::finish() {
  const std::scoped_lock lock(mutex_);
  if (std::exchange(is_finished_, true)) return;
  Profile last = summary_of(config_.dump_profiles_on_exit ? total_ : since_report_);
  last.build = build_;
  if (config_.profile || config_.dump_profiles_on_exit) {
    const std::string text = to_string(last);
    log_.print(last.kernels.empty() ? text.substr(text.find("build:")) : text);
  }
  if (trace_) trace_->write(log_);
}

Profile Profiler::total() const {
  const std::scoped_lock lock(mutex_);
  Profile profile = summary_of(total_);
  profile.build = build_;
  return profile;
}

Profile Profiler::summary_of(const Totals& totals) const {
  const optimizer::KernelCircuit& circuit = plan_->circuit;
  // A loop in a model launches one kernel from many tasks, which are merged into one row.
  std::map<std::tuple<std::string, std::string, std::string>, KernelProfile> rows;
  double stepping_seconds = 0;
  for (const auto& [key, entry] : totals.tasks) {
    const optimizer::Phase& phase = circuit.phases[key.first];
    const optimizer::Task& task = phase.tasks[key.second];
    const KernelProfile empty_row{.name = circuit.name_of(task),
                                  .phase = phase.name,
                                  .lines = task.origin.lines,
                                  .is_on_host = circuit.calls_host(task),
                                  .bytes = bytes_of(task, circuit)};
    KernelProfile& row =
        rows.try_emplace({empty_row.name, empty_row.phase, empty_row.lines}, empty_row)
            .first->second;
    row.count += entry.count;
    row.seconds += entry.seconds;
    if (phase.steps == 0) continue;
    row.share += entry.seconds;
    stepping_seconds += entry.seconds;
  }
  Profile profile{totals.steps};
  for (auto& [key, row] : rows) {
    if (row.share > 0) row.share /= stepping_seconds;
    profile.kernels.push_back(std::move(row));
  }
  std::ranges::stable_sort(profile.kernels, std::greater(), [](const KernelProfile& kernel) {
    return std::pair(kernel.share, kernel.seconds);
  });
  return profile;
}

void Profiler::print_and_clear(Totals& totals) const {
  log_.print(to_string(summary_of(std::exchange(totals, {}))));
}

}  // namespace actors
}  // namespace pinion
