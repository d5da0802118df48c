#pragma once

#include <concepts>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <pinion/array.hpp>
#include <pinion/field_type.hpp>
#include <pinion/metadata.hpp>
#include <pinion/storage.hpp>
#include <string>
#include <variant>
#include <vector>

namespace pinion {

namespace detail {
struct Access;
struct CircuitData;

/// What NumPy would take a field's numbers for. They are computed as reals all the same.
struct Dtype {
  /// Pinion's own sources, such as `load` and `coordinates`, leave the kind unspecified.
  enum Kind : std::uint8_t { boolean, integer, unspecified, real };

  Kind kind = unspecified;
  /// Whether an assignment converts its value to the kind, and does not widen the kind instead.
  bool is_fixed = false;

  bool operator==(const Dtype&) const = default;
};
}  // namespace detail

struct Actuator;
struct Sensor;

/// A handle to a value that a circuit has at each time. It is cheap to copy.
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
  detail::Dtype dtype_;
};

/// An argument that may be either a field or a number.
class Operand {
 public:
  // NOLINTBEGIN(google-explicit-constructor)
  Operand(double number) : value_(number) {}
  template <std::integral Whole>
  Operand(Whole number) : value_(static_cast<double>(number)), is_integer_(true) {}
  Operand(std::complex<double> number) : value_(number) {}
  Operand(Field field) : value_(std::move(field)) {}
  // NOLINTEND(google-explicit-constructor)

 private:
  friend detail::Access;
  std::variant<double, std::complex<double>, Field> value_;
  bool is_integer_ = false;
};

/// A field that is kept from one step to the next. Only a state can close a feedback loop.
class State : public Field {
 public:
  /// Sets the value that the state has after a step. It may be called at most once, and the value
  /// must broadcast to the state's type.
  void set_next(const Operand& value) const;

 private:
  friend class Circuit;
  State(Field field, std::string name) : Field(std::move(field)), name_(std::move(name)) {}

  std::string name_;
};

enum class FieldRole : std::uint8_t { param, state, sensor, probe };

/// Returns the role's name: "param", "state", "sensor" or "probe".
std::string to_string(FieldRole role);

/// Describes a field that can be read by name.
struct FieldInfo {
  std::string name;
  FieldRole role;
  FieldType type;
};

/// A graph of fields with feedback. It is only a description, which `Runtime::launch` runs. Only
/// one thread at a time may build on a circuit and its fields.
class Circuit {
 public:
  Circuit();
  Circuit(Circuit&&) = default;
  Circuit& operator=(Circuit&&) = default;
  Circuit(const Circuit&) = delete;
  Circuit& operator=(const Circuit&) = delete;
  ~Circuit() = default;

  /// Declares a param: a 0-D field that can be changed while the simulation runs. An array with
  /// axes makes it a vector or a matrix.
  Field param(const std::string& name, const Array& value);
  /// Declares a state. Where `initial` uses another state, it gets that state's initial value.
  State state(const std::string& name, const Operand& initial);
  /// Declares a sensor: a field that is fed from outside. It has the type of `initial`, and also
  /// its value until data arrives.
  Field sensor(const std::string& name, const Operand& initial);
  /// Declares a sensor that is fed by the function in `source`.
  Field sensor(const std::string& name, const Operand& initial, Sensor source);
  /// Makes a field readable by name, and passes its value at each time to `sink`.
  void actuator(const std::string& name, const Operand& value, Actuator sink);
  /// Attaches a source to a sensor that is already declared, for example by a model file.
  void connect(const std::string& sensor, Sensor source);
  /// Attaches an actuator to any field that can be read by name.
  void connect(const std::string& field, Actuator sink);
  /// Makes a field readable by name.
  void probe(const std::string& name, const Operand& value);
  /// Rejects, with `message`, any launch or change of params that makes the 0-D `condition` zero.
  void require(const Field& condition, const std::string& message);

  /// Declares the coordinates along an axis, from a constant field of one axis, and returns that
  /// field. A field whose shape is the lengths of all axes, in order, has these axes.
  Field axis(const std::string& name, const Field& values, const std::string& units = {});
  /// Declares the physical time, which is a 0-D field that rises from step to step, and returns it.
  Field clock(const std::string& name, const Field& value, const std::string& units = {});
  /// Gives a readable field its axes, units or long name. What is empty stays as it was.
  void describe(const std::string& name, const FieldMetadata& metadata);

  /// Replaces the initial value of a state or sensor.
  void set_initial(const std::string& name, const Array& value);
  /// Chooses the format of a state, a sensor or a constant field, in place of any earlier choice.
  /// Every use of the field sees the rounded values, and a state is rounded at every step. Constant
  /// fields with one formula are one field; `quantize` rounds only one of them.
  void set_storage(const Field& field, const StorageFormat& format);
  /// Does the same for a field by its name, which may be one that a model gives with `=`.
  void set_storage(const std::string& name, const StorageFormat& format);
  /// Sets the precision to use when the `precision` switch is not given.
  void set_precision(Precision precision);
  /// Gives the file and line, such as "heat.py:12", that reports name for the next operators.
  void set_place(std::string place);
  /// Names the fields that will be recorded, with the steps between the samples of each. Only their
  /// samples are then taken within a launch, and not those of every small field.
  void expect_recordings(std::map<std::string, std::int64_t> intervals);

  Field zeros(const Shape& shape, const Shape& tensor = {});
  Field full(const Shape& shape, const Operand& value, const Shape& tensor = {});
  /// Returns a constant field. The array's last `tensor_axes` axes are the tensor's.
  Field field(const Array& values, int tensor_axes = 0);
  /// Returns a field of each point's position along one axis.
  Field coordinates(const Shape& shape, int axis);
  /// Returns the frequency at each point of a Fourier transform along one axis, in cycles per
  /// point.
  Field fftfreq(const Shape& shape, int axis);
  /// Returns the number of steps since the reset, modulo `period` if that is given.
  Field time(std::optional<std::int64_t> period = {});
  /// Returns random values in [0, 1), which are the same at every time.
  Field uniform(const Shape& shape, std::int64_t seed);
  /// Returns random values with mean 0 and variance 1, which are the same at every time.
  Field normal(const Shape& shape, std::int64_t seed);
  /// Returns random values like those of `uniform`, but new ones at each time.
  Field uniform_noise(const Shape& shape, std::int64_t seed);
  /// Returns random values like those of `normal`, but new ones at each time.
  Field noise(const Shape& shape, std::int64_t seed);

  /// Lists the params, states, sensors and probes, in the order of their declarations.
  std::vector<FieldInfo> fields() const;
  /// Returns the axes, the clock, and what the numbers of each field mean.
  Metadata metadata() const;
  /// Returns the param, state, sensor or probe with this name, for example to extend a loaded
  /// model.
  Field find(const std::string& name) const;

 private:
  friend detail::Access;
  std::shared_ptr<detail::CircuitData> data_;
};

}  // namespace pinion
