// Host code in a circuit: CPU operators, sensors and actuators. Each runs in an actor of its own,
// and its views are valid only during the call. docs/how-to/host-code.md has the timing.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <pinion/circuit.hpp>
#include <pinion/view.hpp>
#include <string>
#include <vector>

namespace pinion {

/// A pure function of fields that runs on the host. Copies are the same operator.
class CpuOperator {
 public:
  /// The code of the operator. It must write every element of its outputs.
  using Function =
      std::function<void(const std::vector<ConstView>& inputs, const std::vector<View>& outputs)>;

  /// `encoding` applies to every input and output.
  CpuOperator(std::string name, std::vector<FieldType> outputs, Function function,
              Encoding encoding = Encoding::automatic);

  /// Adds a CPU kernel to the circuit of the inputs, and returns its outputs.
  std::vector<Field> apply(const std::vector<Field>& inputs) const;
  /// Applies an operator that has one output, and returns that output.
  template <class... Fields>
  Field operator()(const Fields&... inputs) const {
    return apply_for_one({inputs...});
  }

 private:
  friend detail::Access;
  struct Definition {
    std::string name;
    std::vector<FieldType> outputs;
    Function function;
    Encoding encoding;
  };

  Field apply_for_one(const std::vector<Field>& inputs) const;

  std::shared_ptr<const Definition> definition_;
};

/// The result of a sensor's `read` function.
enum class Reading : std::uint8_t {
  data,     ///< The function has filled the frame.
  no_data,  ///< The field keeps its value for this time. Only a pipelined sensor may answer so.
  ended,    ///< There is no frame for this time, or any later one.
};

/// The functions and settings that feed a sensor field from the host.
struct Sensor {
  /// Fills the frame for a time. Times come in order, from 0 after each reset.
  std::function<Reading(const View& frame, std::int64_t time)> read{};
  /// Called at each reset, before the first frame is read.
  std::function<void()> reset{};
  /// Called when the simulation is released, on the releasing thread, which then waits for `read`.
  /// It should make a blocked `read` return, and must not throw.
  std::function<void()> interrupt{};
  /// Whether each frame is read a step early, so that reading overlaps the computation.
  bool pipelined = true;
  /// The most frames to read per second. 0 means no limit.
  double frames_per_second = 0;
  Encoding encoding = Encoding::automatic;
  /// The number of frames of pinned memory. Time t uses frame t mod `buffers`, which still holds
  /// what was written at time t - `buffers`.
  unsigned buffers = 3;
  /// Gives the sensor its own thread, whatever the switches say. Set it if `read` waits, for
  /// example for input, so that it does not block a shared thread.
  bool own_thread = false;
  /// Called after `reset` when a checkpoint is restored, with the number of frames that the
  /// simulation had taken by then. The next `read` is for the time after the checkpoint's. If a
  /// sensor has `reset` but no `seek`, that many frames are read and dropped instead.
  std::function<void(std::int64_t position)> seek{};
  /// Allows frames to be read thousands of steps early, so that a launch can take several steps.
  /// Set it if the frames do not depend on the simulation's results, as with a recorded series.
  /// Then `read` must fill the whole frame, and must not answer `no_data`.
  bool reads_ahead = false;
};

/// The functions and settings that take a field's values to the host.
struct Actuator {
  /// Receives the field's value at a time. If the actuator is pipelined, it first receives
  /// `initial`, as time -1.
  std::function<void(const ConstView& value, std::int64_t time)> write{};
  /// Called at each reset, before the first value.
  std::function<void()> reset{};
  /// Whether each value arrives a step late, so that writing overlaps the computation.
  bool pipelined = true;
  Operand initial = 0.0;
  Encoding encoding = Encoding::automatic;
  /// Gives the actuator its own thread, whatever the switches say. Set it if `write` waits.
  bool own_thread = false;
};

}  // namespace pinion
