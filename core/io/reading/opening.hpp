// Opens the variable that a source names, in whichever format, with its selection applied.
#pragma once

#include <memory>

#include "core/io/reading/purpose.hpp"
#include "core/io/reading/source.hpp"
#include "core/io/variables/variable.hpp"

namespace pinion::io {

std::unique_ptr<Variable> open_variable(const Source& source, const Purpose& purpose);

}  // namespace pinion::io
