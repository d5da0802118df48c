#include "core/io/source.hpp"

#include <fnmatch.h>

#include <algorithm>
#include <array>
#include <cstring>

#include "core/io/hdf5.hpp"
#include "core/io/input_stream.hpp"
#include "core/io/npy.hpp"
#include "core/support/messages.hpp"

namespace pinion::io {
namespace {

namespace fs = std::filesystem;

bool is_there(const fs::path& path) {
  std::error_code ignored;
  return fs::exists(path, ignored);
}

template <std::size_t count>
bool ends_in(const fs::path& path, const std::array<const char*, count>& extensions) {
  return std::ranges::count(extensions, lowercase(path.extension().string())) > 0;
}

/// `%04d` and `{step}` become wildcards for numbers.
std::string as_wildcards(std::string name) {
  for (std::size_t at = 0; at < name.size(); ++at) {
    std::size_t end = std::string::npos;
    if (name.compare(at, 5, "{step") == 0) end = name.find('}', at);
    if (name[at] == '%') end = name.find_first_not_of("0123456789", at + 1);
    if (end != std::string::npos && (name[end] == '}' || name[end] == 'd'))
      name.replace(at, end + 1 - at, "+([0-9])");
  }
  return name;
}

Source::Kind kind_of(const fs::path& path) {
  constexpr std::array videos{".avi", ".flv", ".gif", ".m4v", ".mkv",  ".mov", ".mp4", ".mpeg",
                              ".mpg", ".mts", ".ogv", ".ts",  ".webm", ".wmv", ".y4m"};
  std::error_code ignored;
  const std::string name = path.filename();
  const bool is_pattern = as_wildcards(name).find_first_of("*?[") != std::string::npos;
  if (fs::is_directory(path, ignored) || (!is_there(path) && is_pattern)) return Source::sequence;
  // A pipe can be read only once, so its first bytes cannot be examined here.
  if (!fs::is_regular_file(path, ignored)) return Source::whole;
  if (is_npy(InputStream(path).take(npy_prefix_bytes))) return Source::npy;
  if (is_hdf5(path)) return Source::hdf5;
  return ends_in(path, videos) ? Source::video : Source::whole;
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

std::vector<fs::path> list_sequence(const fs::path& pattern) {
  constexpr std::array images{".jpeg", ".jpg", ".npy", ".png"};
  std::error_code error;
  const bool is_folder = fs::is_directory(pattern, error);
  const fs::path folder = is_folder ? pattern : pattern.parent_path();
  const std::string wildcards = is_folder ? "*" : as_wildcards(pattern.filename());

  std::vector<fs::path> files;
  for (const fs::path& file : fs::directory_iterator(folder.empty() ? "." : folder, error)) {
    const int style = FNM_PERIOD | FNM_EXTMATCH | FNM_CASEFOLD;
    if (::fnmatch(wildcards.c_str(), file.filename().c_str(), style) == 0 &&
        (!is_folder || ends_in(file, images)))
      files.push_back(file);
  }
  if (files.empty())
    reject("{}",
           is_folder ? "the folder has no PNG, JPEG or .npy file" : "no file has such a name");
  std::ranges::sort(files, [](const fs::path& a, const fs::path& b) {
    return ::strverscmp(a.c_str(), b.c_str()) < 0;
  });
  return files;
}

}  // namespace pinion::io
