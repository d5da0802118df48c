// Undoes what saving as VTKHDF does to the components of a field.
#pragma once

#include <memory>

#include "core/io/variables/variable.hpp"

namespace pinion::io {

/// Returns an array as the field that was saved in it, or null if the manifest that Pinion keeps in
/// its files does not list the array.
std::unique_ptr<Variable> as_saved_field(std::shared_ptr<const Variable> stored,
                                         const std::string& dataset, const std::string& manifest);

}  // namespace pinion::io
