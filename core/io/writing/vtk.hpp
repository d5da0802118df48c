#pragma once

#include <pinion/view.hpp>

#include "core/support/files.hpp"

namespace pinion::io {

/// Writes VTK image data, in which x is the field's last axis. The view must hold floats.
void write_vti(AtomicFile& file, const std::string& name, const ConstView& values,
               std::int64_t time);

}  // namespace pinion::io
