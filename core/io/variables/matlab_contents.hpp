// Lists and checks a MATLAB file of the versions 4 to 7 before libmatio sees it. The library
// allocates whatever a damaged header claims, and ignores missing data and failed checksums.
#pragma once

#include <vector>

#include "core/io/base/input_file.hpp"

namespace pinion::io {

struct MatlabEntry {
  /// The name of a variable, or of a field within it, as in "run.grid.x".
  std::string name;
  /// Why it cannot be read as an array, as in "is empty". It is empty if it can.
  std::string problem{};
};

/// Whether a file that starts with these bytes is one of MATLAB's versions 4 to 7.
bool is_matlab(std::string_view head);

/// Lists the variables and the fields of structs. Throws if the file is damaged. The numbers
/// themselves are checked only in the variable `examined`.
std::vector<MatlabEntry> list_matlab(const InputFile& file, const std::string& examined);

}  // namespace pinion::io
