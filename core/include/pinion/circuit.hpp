#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <pinion/array.hpp>
#include <pinion/field_type.hpp>
#include <string>
#include <variant>
#include <vector>

namespace pinion {

namespace detail {
struct Access;
struct CircuitData;
}  // namespace detail

struct Actuator;
struct Sensor;

/// A value that a circuit has at each time. Cheap to copy.
class Field {
 public:
  const FieldType& type() const { return type_; }
  const Shape& shape() const { return type_.shape; }

 private:
  friend detail::Access;
  Field() = default;

  std::shared_ptr<detail::CircuitData> circuit_;
  FieldType type_;
  std::vector<std::uint32_t> planes_;
};

/// A field or a number, where either will do.
class Operand {
 public:
  Operand(double number) : value_(number) {}                // NOLINT(google-explicit-constructor)
  Operand(std::complex<double> number) : value_(number) {}  // NOLINT(google-explicit-constructor)
  Operand(Field field) : value_(std::move(field)) {}        // NOLINT(google-explicit-constructor)

 private:
  friend detail::Access;
  std::variant<double, std::complex<double>, Field> value_;
};

/// A field with memory: the only way to close a loop.
class State : public Field {
 public:
  /// Gives the value after a step, at most once. It must broadcast to this state's type.
  void set_next(const Operand& value) const;

 private:
  friend class Circuit;
  State(Field field, std::string name) : Field(std::move(field)), name_(std::move(name)) {}

  std::string name_;
};

enum class FieldRole : std::uint8_t { param, state, sensor, probe };

/// "param", "state", ...
std::string to_string(FieldRole role);

/// A field that can be read by name.
struct FieldInfo {
  std::string name;
  FieldRole role;
  FieldType type;
};

/// A set of fields with feedback. It only describes: `Runtime::launch` makes it run.
/// One thread at a time may build on a circuit and its fields.
class Circuit {
 public:
  Circuit();
  Circuit(Circuit&&) = default;
  Circuit& operator=(Circuit&&) = default;
  Circuit(const Circuit&) = delete;
  Circuit& operator=(const Circuit&) = delete;
  ~Circuit() = default;

  /// A 0-D field that can change while running. An array with axes makes it a vector or matrix.
  Field param(const std::string& name, const Array& value);
  /// In `initial`, another state stands for its own initial value.
  State state(const std::string& name, const Operand& initial);
  /// A field fed from outside. It has the type and value of `initial` until data arrives.
  Field sensor(const std::string& name, const Operand& initial);
  /// The same, fed by a function.
  Field sensor(const std::string& name, const Operand& initial, Sensor source);
  /// Makes a field readable by name, and gives its value at each time to a function.
  void actuator(const std::string& name, const Operand& value, Actuator sink);
  /// Feeds a sensor that is already declared, as by a model file.
  void connect(const std::string& sensor, Sensor source);
  /// Gives any field that can be read by name to a function.
  void connect(const std::string& field, Actuator sink);
  /// Makes a field readable by name.
  void probe(const std::string& name, const Operand& value);
  /// Refuses a launch, or a change of params, that makes this 0-D field zero.
  void require(const Field& condition, const std::string& message);

  /// Replaces the initial value of a state or sensor.
  void set_initial(const std::string& name, const Array& value);
  /// The precision to use when the `precision` switch is not given.
  void set_precision(Precision precision);

  Field zeros(const Shape& shape, const Shape& tensor = {});
  Field full(const Shape& shape, const Operand& value, const Shape& tensor = {});
  /// A constant field. The array's last `tensor_axes` axes are the tensor's.
  Field field(const Array& values, int tensor_axes = 0);
  /// Each point's position along one axis.
  Field coordinates(const Shape& shape, int axis);
  /// The frequency at each point of a Fourier transform, along one axis, in cycles a point.
  Field fftfreq(const Shape& shape, int axis);
  /// The number of steps since reset, or that modulo `period`.
  Field time(std::optional<std::int64_t> period = {});
  /// Fixed random values in [0, 1).
  Field uniform(const Shape& shape, std::int64_t seed);
  /// Fixed random values with mean 0 and variance 1.
  Field normal(const Shape& shape, std::int64_t seed);
  /// Like `uniform`, but fresh at each time.
  Field uniform_noise(const Shape& shape, std::int64_t seed);
  /// Like `normal`, but fresh at each time.
  Field noise(const Shape& shape, std::int64_t seed);

  /// The params, states, sensors and probes, in the order of their declarations.
  std::vector<FieldInfo> fields() const;
  /// One of those, to build more on, as after loading a model.
  Field find(const std::string& name) const;

 private:
  friend detail::Access;
  std::shared_ptr<detail::CircuitData> data_;
};

}  // namespace pinion
