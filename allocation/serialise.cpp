#include "allocation/serialise.hpp"

#include <sstream>

#include "allocation/plan.hpp"
#include "core/ir/rewrite.hpp"

namespace pinion {
SERIALISE_MEMBERS(FieldType, shape, tensor, element)
SERIALISE_MEMBERS(NumberFormat, kind, is_checked, scale, offset)
SERIALISE_MEMBERS(FieldInfo, name, role, type)
SERIALISE_MEMBERS(GpuKernel, source, entry, global_size, local_size, file_name)
}  // namespace pinion

namespace pinion::ir {
SERIALISE_MEMBERS(Index, scales, offset, extent, low, high, divisor)
SERIALISE_MEMBERS(Constant, value)
SERIALISE_MEMBERS(Table, number)
SERIALISE_MEMBERS(Input, slot)
SERIALISE_MEMBERS(Time, period, ahead)
SERIALISE_MEMBERS(Position, index)
SERIALISE_MEMBERS(Random, key, ahead, numbered_as)
SERIALISE_MEMBERS(Load, indices)
SERIALISE_MEMBERS(Reshape, indices)
SERIALISE_MEMBERS(Fold, combiner, contracts)
SERIALISE_MEMBERS(Reduce, kept_axes, combiner, block, patch, kept_last)
SERIALISE_MEMBERS(Pool, combiner, patch)
SERIALISE_MEMBERS(Update, origin, steps)
SERIALISE_MEMBERS(Place, where, axes)
SERIALISE_MEMBERS(Argument, loop, place, bound)
SERIALISE_MEMBERS(Points, segment)
SERIALISE_MEMBERS(CallResult, call, output)
SERIALISE_MEMBERS(Choice, method, figure, transformed)
SERIALISE_MEMBERS(Copy, number)
SERIALISE_MEMBERS(Node, op, type, shape, operands, payload, variability, format)
SERIALISE_MEMBERS(DebugInfo, name, place, step)
SERIALISE_MEMBERS(HostFunction, number, encoding)
SERIALISE_MEMBERS(UserKernel, macros, variants)
SERIALISE_MEMBERS(Fourier, kind, lengths, batch)
SERIALISE_MEMBERS(FrameSum, batch, per_output, per_channel, flips, reads)
SERIALISE_MEMBERS(Accumulate, keeps_last)
SERIALISE_MEMBERS(GradientRule, values, inputs)
SERIALISE_MEMBERS(Computation, graph, roots)
SERIALISE_MEMBERS(Loop, body, count, count_operand, condition, place)
SERIALISE_MEMBERS(Sweep::Access, operand, indices)
SERIALISE_MEMBERS(Sweep, body, lanes, count, initial, reads, writes, finals)
SERIALISE_MEMBERS(Call, name, what, outputs, inputs)

template <class Archive, class Empty>
requires std::is_empty_v<Empty>
void serialize(Archive& /*archive*/, Empty& /*call*/) {}

/// A kernel's graph is finished, so it needs no index for interning.
template <class Archive>
void serialize(Archive& archive, Graph& graph) {
  archive(graph.nodes_, graph.debug_info_, graph.tables_, graph.calls_, graph.conversions_);
}
}  // namespace pinion::ir

namespace pinion::optimizer {

SERIALISE_MEMBERS(ShardTask, task, region, peer, overlaps, view)
SERIALISE_MEMBERS(Tile, owned, streams, items, cells, before, shuffles, prefetches, unrolled)
SERIALISE_MEMBERS(Kernel, name, graph, inputs, outputs, domain, tile, by_value, local_ranges,
                  plane_shapes, takes_columns)
SERIALISE_MEMBERS(Register, shape, kind, is_by_value, local, format)
SERIALISE_MEMBERS(Origin, names, lines)
SERIALISE_MEMBERS(Task, kind, subject, reads, writes, origin, shard_task, is_in_loop)
SERIALISE_MEMBERS(BufferSwap, to, from)
SERIALISE_MEMBERS(ResidentKernel, first_task, tasks, groups, group_items)
SERIALISE_MEMBERS(Phase, name, tasks, steps, buffer_swaps, results, expected_seconds, calls_host,
                  resident_kernels, repeats)
SERIALISE_MEMBERS(Repeat, steps, earlier, count, count_register, condition, buffer_swaps, place)
SERIALISE_MEMBERS(Channel, type, encoding, is_inbound, slots, formats)
SERIALISE_MEMBERS(CallSite, call, inputs, outputs)
SERIALISE_MEMBERS(Port, field, carried, channel, is_pipelined, rings, ring_rows)
SERIALISE_MEMBERS(RecordingPhases, fields, refresh, step_phases)
SERIALISE_MEMBERS(Advice, place, cause, remedy)
SERIALISE_MEMBERS(NamedField, info, planes, observe)
SERIALISE_MEMBERS(KernelCircuit, target, registers, kernels, tables, calls, loops, max_iterations,
                  phases, step_phases, trials, fields, channels, sensors, actuators, time_blocking,
                  recordings, advice)
}  // namespace pinion::optimizer

namespace pinion::allocation {
SERIALISE_MEMBERS(Plan, circuit, buffer_bytes, buffer_of, rotations, is_out_of_order)

std::string serialise(const Plan& plan) {
  std::ostringstream stream;
  cereal::PortableBinaryOutputArchive{stream}(plan);
  return std::move(stream).str();
}

Plan deserialise(std::string_view bytes) {
  std::istringstream stream{std::string(bytes)};
  Plan plan;
  try {
    cereal::PortableBinaryInputArchive{stream}(plan);
  } catch (const cereal::Exception& error) {
    throw Error(std::string("the plan is damaged: ") + error.what());
  }
  return plan;
}

}  // namespace pinion::allocation
