#include "opencl/queue/loop_reader.hpp"

#include <fmt/format.h>

#include <array>
#include <cstring>
#include <thread>
#include <utility>

namespace pinion::opencl {
namespace {

using FailureWords = std::array<cl_long, 3>;

template <class Number>
Number copied_from(const PinnedMemory& memory) {
  Number number{};
  std::memcpy(&number, memory.data(), sizeof number);
  return number;
}

}  // namespace

LoopReader::LoopReader(const cl::Context& context, cl::CommandQueue queue,
                       const optimizer::KernelCircuit& circuit, double timeout_seconds)
    : queue_(std::move(queue)),
      circuit_(circuit),
      timeout_seconds_(timeout_seconds),
      memory_(context, queue_, sizeof(FailureWords)) {
  FailureWords none{};
  failures_ =
      cl::Buffer(context, CL_MEM_READ_WRITE | CL_MEM_COPY_HOST_PTR, sizeof none, none.data());
}

void LoopReader::wait_for(const cl::Event& event) const {
  // A GPU is idle until the host has decided, but a CPU needs the core on which the host would
  // spin.
  const double spin_seconds = circuit_.target.is_cpu() ? 0 : 5e-3;
  queue_.flush();
  for (const Stopwatch waited;;) {
    const cl_int status = status_of(event);
    if (status < 0) throw Error(fmt::format("a loop's work failed with {}", status_name(status)));
    if (stop_.stop_requested()) throw Error("the simulation ended during a loop");
    if (status == CL_COMPLETE) return;
    if (timeout_seconds_ > 0 && waited.seconds() > timeout_seconds_)
      throw Error(fmt::format("the device did not finish within the device-timeout of {} s",
                              timeout_seconds_));
    if (waited.seconds() > spin_seconds)
      std::this_thread::sleep_for(
          std::chrono::duration<double>(std::clamp(waited.seconds() / 32, 1e-5, 1e-3)));
  }
}

void LoopReader::download(const cl::Buffer& buffer, std::size_t bytes,
                          const std::function<void()>& meanwhile) {
  cl::Event done;
  queue_.enqueueReadBuffer(buffer, CL_FALSE, 0, bytes, memory_.data(), nullptr, &done);
  if (meanwhile) meanwhile();
  wait_for(done);
  commands_ = 0;
}

void LoopReader::decide(allocation::TaskCursor& cursor, const cl::Buffer& buffer,
                        const std::function<void()>& start_body) {
  check_for_failure();
  const optimizer::Target& target = circuit_.target;
  const std::size_t body = cursor.place() + 1;
  const std::int64_t done = cursor.time();
  const bool is_condition = cursor.has_entered();
  std::int64_t& last_count = last_counts_[cursor.task().subject];
  const bool starts_early = start_body && is_condition && done != last_count && !target.is_cpu();

  download(buffer, size_of(target.precision), starts_early ? start_body : nullptr);
  cursor.decide(target.precision == Precision::f32 ? copied_from<float>(memory_)
                                                   : copied_from<double>(memory_));
  if (is_condition && cursor.place() != body) {
    last_count = done;
  } else if (starts_early) {
    cursor.advance();
  }
}

void LoopReader::pace() {
  constexpr std::int64_t max_commands = 128;
  if (++commands_ < max_commands) return;
  commands_ = 0;
  cl::Event marker;
  queue_.enqueueMarkerWithWaitList(nullptr, &marker);
  if (const cl::Event earlier = std::exchange(marker_, marker); earlier() != nullptr)
    wait_for(earlier);
}

const cl::Buffer& LoopReader::failures(bool may_fail) {
  may_have_failed_ = may_have_failed_ || may_fail;
  return failures_;
}

void LoopReader::check_for_failure() {
  if (!std::exchange(may_have_failed_, false)) return;
  download(failures_, sizeof(FailureWords));
  const auto [loop, phase, time] = copied_from<FailureWords>(memory_);
  if (loop == 0) return;
  throw EndlessLoop(circuit_.describe_endless_loop(circuit_.loops[loop - 1].place,
                                                   static_cast<std::uint32_t>(phase), time));
}

}  // namespace pinion::opencl
