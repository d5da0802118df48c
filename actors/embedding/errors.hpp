#pragma once

#include <exception>
#include <pinion/supervisor.hpp>

namespace pinion::actors {

/// Returns the CAF error that tells a service of an exception.
caf::error to_error(const std::exception_ptr& failure);

}  // namespace pinion::actors
