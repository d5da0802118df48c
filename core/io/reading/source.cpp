#include "core/io/reading/source.hpp"

#include <algorithm>
#include <array>

#include "core/io/base/input_stream.hpp"
#include "core/io/base/npy.hpp"
#include "core/io/hdf5/hdf5_reader.hpp"
#include "core/io/pictures/png.hpp"
#include "core/io/reading/sequence.hpp"
#include "core/support/messages.hpp"

namespace pinion::io {
namespace {

namespace fs = std::filesystem;

bool is_there(const fs::path& path) {
  std::error_code ignored;
  return fs::exists(path, ignored);
}

Source::Kind kind_of(const fs::path& path) {
  constexpr std::array videos{".avi", ".flv", ".gif",  ".m4v",  ".mjpeg", ".mjpg",
                              ".mkv", ".mov", ".mp4",  ".mpeg", ".mpg",   ".mts",
                              ".ogv", ".ts",  ".webm", ".wmv",  ".y4m"};
  std::error_code ignored;
  if (fs::is_directory(path, ignored) ||
      (!is_there(path) && is_pattern(is_there(path.parent_path()) ? path.filename() : path)))
    return Source::sequence;
  // A pipe can be read only once, so its first bytes cannot be examined here.
  if (!fs::is_regular_file(path, ignored)) return Source::whole;
  if (is_npy(InputStream(path).take(npy_prefix_bytes))) return Source::npy;
  if (is_hdf5(path)) return Source::hdf5;
  const bool is_video = std::ranges::count(videos, lowercase(path.extension().string())) > 0;
  return is_video || is_animated_png(path) ? Source::video : Source::whole;
}

}  // namespace

Source::Source(const std::string& name) : path(name) {
  for (std::size_t colon = name.find(':'); colon != std::string::npos && !is_there(path);
       colon = name.find(':', colon + 1)) {
    std::error_code ignored;
    if (!fs::is_regular_file(name.substr(0, colon), ignored)) continue;
    path = name.substr(0, colon);
    part = name.substr(colon + 1);
  }
  kind = kind_of(path);
}

}  // namespace pinion::io
