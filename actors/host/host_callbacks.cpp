#include "actors/host/host_callbacks.hpp"

#include <fmt/ranges.h>

#include "core/fields/planes.hpp"
#include "core/support/stopwatch.hpp"

namespace pinion::actors {
namespace {

using detail::Access;
using PlanPointer = std::shared_ptr<const Plan>;

View view_of(ChannelId id, const Plan& plan, const RunCallback& call) {
  const optimizer::Channel& channel = plan.circuit.channels[id];
  return {channel.type, channel.encoding, (*call.memory)[id][call.slot].get()};
}

HostCallback kernel_callback(const CpuOperator& code, std::size_t number, const PlanPointer& plan) {
  return {title_of({CallbackId::kernel, number}, *plan), [=](const RunCallback& call) {
            const optimizer::CallSite& site = plan->circuit.calls[number];
            std::vector<ConstView> inputs;
            std::vector<View> outputs;
            for (ChannelId id : site.inputs) inputs.push_back(view_of(id, *plan, call));
            for (ChannelId id : site.outputs) outputs.push_back(view_of(id, *plan, call));
            Access::definition(code)->function(inputs, outputs);
            return Reading::data;
          }};
}

/// Brings a sensor that was reset, and cannot seek, to a checkpoint's position by reading and
/// dropping the frames before it.
void read_past(const Sensor& sensor, ChannelId channel, const Plan& plan, RunCallback call) {
  constexpr double patience_seconds = 5;
  const std::int64_t position = call.position.value_or(0);
  const std::int64_t checkpoint_time = call.time + 1;
  Stopwatch since_frame;
  for (std::int64_t taken = 0, turn = 0; taken < position; ++turn) {
    const std::int64_t time = std::min(turn, checkpoint_time);
    call.slot = time % plan.circuit.channels[channel].slots;
    const Reading reading = sensor.read(view_of(channel, plan, call), time);
    if (reading == Reading::data) {
      ++taken;
      since_frame = {};
    } else if (reading == Reading::ended || since_frame.seconds() > patience_seconds) {
      throw Error(fmt::format(
          "it has no seek function, and gave only {} of the {} frames before the checkpoint", taken,
          position));
    }
  }
}

Reading read_frame(const Sensor& sensor, const View& frame, std::int64_t time) {
  const Reading reading = sensor.read(frame, time);
  if (reading != Reading::no_data) return reading;
  if (sensor.reads_ahead)
    throw Error("it answered no_data, which a sensor that reads ahead may not");
  if (!sensor.pipelined) throw Error("it answered no_data, which only a pipelined sensor may");
  return reading;
}

/// Reads frames until there are enough, or the device should have some to work on.
Reading read_frames(const Sensor& sensor, ChannelId id, const Plan& plan, const RunCallback& call) {
  constexpr double max_seconds = 4e-3;
  const optimizer::Channel& channel = plan.circuit.channels[id];
  // The channel's slots are not used, since the frame for time 0 may still be on its way.
  std::vector<std::byte> bytes(encoded_bytes(channel.type, channel.encoding));
  const View frame{channel.type, channel.encoding, bytes.data()};
  FrameRun& run = *call.frames;
  run.planes.resize(plane_count(channel.type));
  for (const Stopwatch reading;
       run.count < run.wanted && (run.count == 0 || reading.seconds() < max_seconds); ++run.count) {
    if (read_frame(sensor, frame, call.time + run.count) == Reading::ended) return Reading::ended;
    for (auto numbers = run.planes.begin();
         const Array& plane : split_planes(frame, plan.circuit.target.precision)) {
      for (std::size_t k = 0; k < plane.size(); ++k) numbers->push_back(plane[k]);
      ++numbers;
    }
  }
  return Reading::data;
}

HostCallback sensor_callback(const Sensor& sensor, std::size_t number, const PlanPointer& plan) {
  const optimizer::Port port = plan->circuit.sensors[number];
  return {title_of({CallbackId::sensor, number}, *plan),
          [=](const RunCallback& call) {
            if (call.is_reset) {
              if (sensor.reset) sensor.reset();
              if (sensor.seek && call.position) sensor.seek(*call.position);
              if (sensor.reset && !sensor.seek) read_past(sensor, port.channel, *plan, call);
              return Reading::data;
            }
            if (call.frames) return read_frames(sensor, port.channel, *plan, call);
            return read_frame(sensor, view_of(port.channel, *plan, call), call.time);
          },
          sensor.own_thread, sensor.frames_per_second > 0 ? 1 / sensor.frames_per_second : 0};
}

HostCallback actuator_callback(const Actuator& actuator, std::size_t number,
                               const PlanPointer& plan) {
  const optimizer::Port port = plan->circuit.actuators[number];
  return {title_of({CallbackId::actuator, number}, *plan),
          [=](const RunCallback& call) {
            if (!call.is_reset) actuator.write(view_of(port.channel, *plan, call), call.time);
            if (call.is_reset && actuator.reset) actuator.reset();
            return Reading::data;
          },
          actuator.own_thread};
}

}  // namespace

std::string title_of(CallbackId id, const Plan& plan) {
  const optimizer::KernelCircuit& circuit = plan.circuit;
  const auto name_of = [&](const optimizer::Port& port) {
    return circuit.fields[port.field].info.name;
  };
  switch (id.role) {
    case CallbackId::kernel:
      return fmt::format("the CPU kernel '{}'", circuit.calls[id.number].call.name);
    case CallbackId::sensor:
      return fmt::format("the sensor '{}'", name_of(circuit.sensors[id.number]));
    case CallbackId::actuator:
      return fmt::format("the actuator '{}'", name_of(circuit.actuators[id.number]));
    default: return fmt::format("subscriber {}", id.number);
  }
}

HostCallbacks make_kernel_callbacks(const std::vector<CpuOperator>& kernels,
                                    const PlanPointer& plan) {
  HostCallbacks callbacks;
  for (std::size_t k = 0; k < plan->circuit.calls.size(); ++k) {
    if (const ir::HostFunction* function = plan->circuit.calls[k].call.on_host())
      callbacks[{CallbackId::kernel, k}] = kernel_callback(kernels[function->number], k, plan);
  }
  return callbacks;
}

HostCallbacks make_callbacks(const detail::HostCode& code, const PlanPointer& plan) {
  const optimizer::KernelCircuit& circuit = plan->circuit;
  HostCallbacks callbacks = make_kernel_callbacks(code.kernels, plan);
  for (std::size_t k = 0; k < circuit.sensors.size(); ++k)
    callbacks[{CallbackId::sensor, k}] = sensor_callback(code.sensors[k].source, k, plan);
  for (std::size_t k = 0; k < circuit.actuators.size(); ++k) {
    callbacks[{CallbackId::actuator, k}] = actuator_callback(code.actuators[k].sink, k, plan);
  }
  return callbacks;
}

HostCallback make_callback(Subscriber subscriber) {
  std::vector<std::string> names;
  for (const Recording& recording : subscriber.recordings) names.push_back(recording.field);
  return {fmt::format("the subscriber to '{}'", fmt::join(names, "', '")),
          [receive = std::move(subscriber.receive),
           on_failure = std::move(subscriber.on_failure)](const RunCallback& call) {
            if (!call.samples.failure) {
              receive(call.samples);
            } else if (on_failure) {
              on_failure(*call.samples.failure);
            }
            return Reading::data;
          },
          subscriber.own_thread};
}

std::vector<std::string> repeated_operators(const detail::HostCode& code, const Plan& plan) {
  std::map<const void*, int> uses;
  std::vector<std::string> warnings;
  for (const optimizer::CallSite& site : plan.circuit.calls) {
    const ir::HostFunction* function = site.call.on_host();
    if (function == nullptr ||
        ++uses[Access::definition(code.kernels[function->number]).get()] != 2)
      continue;
    warnings.push_back(fmt::format(
        "the CPU operator '{}' is applied more than once, so its function can run on several "
        "threads at the same time; make an operator for each use, or, if it keeps no state, turn "
        "off check-user-operators",
        site.call.name));
  }
  return warnings;
}

}  // namespace pinion::actors
