// A text table as a variable, whose first axis has the table's times as its coordinate.
#pragma once

#include <memory>

#include "core/io/reading/purpose.hpp"
#include "core/io/variables/variable.hpp"

namespace pinion::io {

/// `selection` is the text of the selection that the caller will apply, if there is one.
std::unique_ptr<Variable> open_table(std::string_view bytes, const std::string& column,
                                     const std::optional<std::string>& selection,
                                     const Purpose& purpose);

}  // namespace pinion::io
