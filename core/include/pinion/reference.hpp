#pragma once

#include <string>
#include <vector>

namespace pinion {

/// One entry of the operator reference.
struct OperatorInfo {
  std::string family;
  std::string name;
  std::string usage;  ///< The call in a model: `shift(x, offsets, border="zero")`.
  std::string definition;
};

/// Lists every operator, grouped by family.
std::vector<OperatorInfo> operator_reference();

}  // namespace pinion
