#include "core/numpy/table.hpp"

namespace pinion {

std::vector<OperatorInfo> operator_reference() {
  std::vector<OperatorInfo> infos;
  for (const Registry* registry : {&Registry::standard(), &np::table()}) {
    for (const Registry::Entry& entry : registry->entries()) infos.push_back(entry.info);
  }
  return infos;
}

}  // namespace pinion
