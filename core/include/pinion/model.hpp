#pragma once

#include <functional>
#include <map>
#include <pinion/circuit.hpp>
#include <string>
#include <vector>

namespace pinion {

/// Replacements for a model's consts and params, by name, written as in a model: {"n", "512"}.
using Overrides = std::map<std::string, std::string>;

/// Functions that a model can call by name, such as one that applies a `CpuOperator`. Each is
/// called while the model loads, and hides any built-in of its name. Several results become a
/// tuple.
using ModelFunctions =
    std::map<std::string, std::function<std::vector<Field>(const std::vector<Field>& arguments)>>;

/// Formats for a model's states, sensors and constant fields, by name. They win over the model's.
using StorageFormats = std::map<std::string, StorageFormat>;

/// The result of loading a model file.
struct Model {
  Circuit circuit;
  /// The value of each const as JSON, by name.
  std::map<std::string, std::string> consts;
};

}  // namespace pinion
