#include "allocation/memory.hpp"

#include <algorithm>
#include <numeric>
#include <set>

#include "core/fields/encoding.hpp"
#include "core/fields/planes.hpp"

namespace pinion::allocation {
namespace {

using Sizes = std::vector<std::int64_t>;

std::int64_t sum_of(const Sizes& sizes) { return std::reduce(sizes.begin(), sizes.end()); }

/// Returns the sizes of a call's operands and results, of which its first trial has copies.
Sizes operand_buffers(const ir::Call& call, const optimizer::Target& target) {
  Sizes sizes;
  for (const auto* fields : {&call.inputs, &call.outputs}) {
    for (const FieldType& type : *fields)
      sizes.insert(sizes.end(), plane_count(type), target.buffer_bytes(plane_shape(type)));
  }
  return sizes;
}

/// Returns the sizes of the buffers that a sort keeps: two of keys, and the start of each cell.
Sizes sorting_buffers(const ir::Call& call) {
  const bool accumulates = std::holds_alternative<ir::Accumulate>(call.what);
  if (!accumulates && !std::holds_alternative<ir::Median>(call.what)) return {};
  const std::int64_t keys = 8 * call.inputs[0].points();
  return {keys, keys, accumulates ? 4 * (call.outputs[0].points() + 1) : 0};
}

/// The libraries for transforms and matrix products choose their own scratch memory. It is taken to
/// be as large as the operands.
bool uses_library(const ir::Call& call, const optimizer::Target& target) {
  const auto* fourier = std::get_if<ir::Fourier>(&call.what);
  if (fourier == nullptr) return std::holds_alternative<ir::MatrixProduct>(call.what);
  return target.schedule_kind == optimizer::ScheduleKind::gpu ||
         !std::ranges::all_of(fourier->lengths, ir::is_smooth);
}

std::set<std::uint32_t> routines_in(const optimizer::KernelCircuit& circuit) {
  std::set<std::uint32_t> numbers;
  for (const optimizer::Phase& phase : circuit.phases) {
    for (const optimizer::Task& task : phase.tasks) {
      if (task.kind == optimizer::Task::call && !circuit.calls_host(task))
        numbers.insert(task.subject);
    }
  }
  return numbers;
}

}  // namespace

MemoryNeed memory_need(const Plan& plan) {
  const optimizer::Target& target = plan.circuit.target;
  Sizes lasting = plan.buffer_bytes;
  // A CPU has the buffers' offsets, and the channels' pinned memory, in the same memory.
  std::int64_t beside = target.is_cpu() ? std::ssize(lasting) * max_buffer_offset : 0;
  for (const optimizer::Channel& channel : plan.circuit.channels) {
    const auto bytes = static_cast<std::int64_t>(encoded_bytes(channel.type, channel.encoding));
    lasting.insert(lasting.end(), channel.slots, bytes);
    if (target.is_cpu()) beside += channel.slots * bytes;
  }
  std::int64_t largest_trial = 0;
  if (target.schedule_kind != optimizer::ScheduleKind::host) {
    for (const std::uint32_t number : routines_in(plan.circuit)) {
      const ir::Call& call = plan.circuit.calls[number].call;
      std::ranges::copy(sorting_buffers(call), std::back_inserter(lasting));
      const std::int64_t operands = sum_of(operand_buffers(call, target));
      if (uses_library(call, target)) beside += operands;
      const ir::UserKernel* users = call.user_kernel();
      if (users == nullptr || users->variants.size() > 1)
        largest_trial = std::max(largest_trial, operands);
    }
  }
  return {sum_of(lasting), sum_of(lasting) + beside + largest_trial,
          lasting.empty() ? 0 : std::ranges::max(lasting)};
}

}  // namespace pinion::allocation
