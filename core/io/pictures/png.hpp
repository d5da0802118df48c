#pragma once

#include <filesystem>
#include <pinion/array.hpp>
#include <string>
#include <string_view>

namespace pinion::io {

bool is_png(std::string_view bytes);
/// Whether a file is a PNG with several frames.
bool is_animated_png(const std::filesystem::path& path);
/// Returns an image's stored samples, divided by their greatest possible value. Gamma and alpha are
/// ignored.
Array decode_png(std::string_view bytes);

}  // namespace pinion::io
