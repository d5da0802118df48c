#pragma once

#include <map>
#include <pinion/circuit.hpp>
#include <string>

namespace pinion {

/// Replacements for a model's consts and params, by name, written as in a model: {"n", "512"}.
using Overrides = std::map<std::string, std::string>;

/// The result of loading a model file.
struct Model {
  Circuit circuit;
  /// The value of each const as JSON, by name.
  std::map<std::string, std::string> consts;
};

}  // namespace pinion
