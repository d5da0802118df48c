// Work that is no expression over indices, and so is opaque to the optimizer.
#pragma once

#include <cstdint>
#include <pinion/view.hpp>
#include <string>
#include <variant>
#include <vector>

namespace pinion::ir {

/// One application of a CPU operator.
struct HostFunction {
  /// Its place among the circuit's CPU kernels.
  std::uint32_t number = 0;
  Encoding encoding = Encoding::automatic;

  bool operator==(const HostFunction&) const = default;
};

/// A pure function from whole fields to whole fields, as plain data. Its operands are the planes of
/// its inputs, in order.
struct Call {
  std::string name{};
  std::variant<HostFunction> what{};
  std::vector<FieldType> outputs{};
  std::vector<FieldType> inputs{};

  const HostFunction* on_host() const { return std::get_if<HostFunction>(&what); }
  /// Whether it is a user's code, which the interpreter cannot run.
  bool is_users() const { return on_host() != nullptr; }
  /// The shape of each plane of the outputs.
  std::vector<Shape> output_shapes() const;

  bool operator==(const Call&) const = default;
};

}  // namespace pinion::ir
