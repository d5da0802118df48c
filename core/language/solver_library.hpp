// The library that `from pinion import ...` reads. Its source is the folder solvers/.
#pragma once

#include <string>
#include <string_view>

namespace pinion::language {

/// Returns the source of the module "pinion" or of one that it imports, or nothing for any other
/// name.
std::string_view solver_module(std::string_view name);

/// Whether the module "pinion" offers a function of this name.
inline bool is_solver(const std::string& name) {
  const std::string_view offered = solver_module("pinion");
  return offered.find("import " + name + '\n') != std::string::npos;
}

}  // namespace pinion::language
