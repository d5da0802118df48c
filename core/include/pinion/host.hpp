// Host code in a circuit: CPU operators, sensors and actuators. Each runs in an actor of its own,
// and its views are valid only during the call. docs/host-code.md has the timing.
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
  /// It must write every element of its outputs.
  using Function =
      std::function<void(const std::vector<ConstView>& inputs, const std::vector<View>& outputs)>;

  /// `encoding` is that of every input and output.
  CpuOperator(std::string name, std::vector<FieldType> outputs, Function function,
              Encoding encoding = Encoding::automatic);

  /// Adds a CPU kernel to the circuit of the inputs, and returns its outputs.
  std::vector<Field> apply(const std::vector<Field>& inputs) const;
  /// The same for an operator with one output.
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

/// What a sensor's function answers.
enum class Reading : std::uint8_t {
  data,     ///< It has filled the frame.
  no_data,  ///< The field keeps its value for this time. Only a pipelined sensor may answer so.
  ended,    ///< There is no frame for this time, or any later one.
};

struct Sensor {
  /// Fills the frame for a time. Times come in order, from 0 after each reset.
  std::function<Reading(const View& frame, std::int64_t time)> read{};
  /// Called at each reset, before the first frame is read.
  std::function<void()> reset{};
  /// Called when the simulation is released, on the thread that does so, which then waits for
  /// `read`. It should make a `read` that is blocked return, and must not throw.
  std::function<void()> interrupt{};
  /// Whether each frame is read a step early, alongside the computation.
  bool pipelined = true;
  /// The most frames to read in a second. 0 sets no cap.
  double frames_per_second = 0;
  Encoding encoding = Encoding::automatic;
  /// The frames of pinned memory. Time t has frame t mod `buffers`, as time t - `buffers` left it.
  unsigned buffers = 3;
  /// Keeps a function that waits, as for input, off the shared threads whatever the switches say.
  bool own_thread = false;
  /// Called after `reset` when a checkpoint is restored, with the number of frames that the
  /// simulation had taken by then. The next `read` is for the time after the checkpoint's.
  std::function<void(std::int64_t position)> seek{};
};

struct Actuator {
  /// Takes the field's value at a time. If pipelined, it first gets `initial`, as time -1.
  std::function<void(const ConstView& value, std::int64_t time)> write{};
  /// Called at each reset, before the first value.
  std::function<void()> reset{};
  /// Whether each value arrives a step late, alongside the computation.
  bool pipelined = true;
  Operand initial = 0.0;
  Encoding encoding = Encoding::automatic;
  /// As for a sensor.
  bool own_thread = false;
};

}  // namespace pinion
