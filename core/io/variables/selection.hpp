// The brackets after a part's name that pick a time or a window: `u[-1, 100:200, lat=10:20]`.
#pragma once

#include "core/io/variables/variable.hpp"

namespace pinion::io {

/// A part's name, and the text between the brackets that follow it.
struct SelectedPart {
  std::string name;
  std::string selection;
};

/// Returns nothing unless the part ends in brackets.
std::optional<SelectedPart> split_selection(const std::string& part);

/// Returns a slice for each of a variable's axes. Throws if the selection takes nothing.
std::vector<Slice> slices_of(std::string_view selection, const Variable& variable);

}  // namespace pinion::io
