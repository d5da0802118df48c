#include "core/io/reading/source.hpp"

#include <algorithm>
#include <array>

#include "core/io/base/input_stream.hpp"
#include "core/io/base/npy.hpp"
#include "core/io/base/npz.hpp"
#include "core/io/hdf5/hdf5_reader.hpp"
#include "core/io/pictures/jpeg.hpp"
#include "core/io/pictures/png.hpp"
#include "core/io/reading/raw_numbers.hpp"
#include "core/io/reading/sequence.hpp"
#include "core/io/tiff/tiff.hpp"
#include "core/io/variables/matlab_contents.hpp"
#include "core/io/variables/netcdf_variable.hpp"
#include "core/io/variables/selection.hpp"
#include "core/io/vti/vti_reader.hpp"
#include "core/io/zarr/zarr_reader.hpp"
#include "core/support/messages.hpp"

namespace pinion::io {
namespace {

namespace fs = std::filesystem;

bool is_there(const fs::path& path) {
  std::error_code ignored;
  return fs::exists(path, ignored);
}

bool is_sequence(const fs::path& path) {
  std::error_code ignored;
  return fs::is_directory(path, ignored) ||
         (!is_there(path) && is_pattern(is_there(path.parent_path()) ? path.filename() : path));
}

/// A model's folder may precede the name, and may have merged its two slashes.
bool is_url(const std::string& name) {
  const std::string text = '/' + lowercase(name);
  return text.find("://") != std::string::npos || text.find("/http:/") != std::string::npos ||
         text.find("/https:/") != std::string::npos;
}

Source::Kind kind_of_file(const fs::path& path, const std::string& part) {
  constexpr std::array videos{".avi", ".flv", ".gif",  ".m4v",  ".mjpeg", ".mjpg",
                              ".mkv", ".mov", ".mp4",  ".mpeg", ".mpg",   ".mts",
                              ".ogv", ".ts",  ".webm", ".wmv",  ".y4m"};
  const bool may_be_raw = has_raw_extension(path);
  const std::string start = InputStream(path).take(may_be_raw ? 1 << 20 : 1 << 10);
  const std::string_view head = std::string_view(start).substr(0, 1 << 10);
  const bool is_text = may_be_raw && looks_like_a_table(start);
  if (!is_npy(head) && is_hdf5(path)) return Source::hdf5;
  // A type outweighs first bytes that look like a format's, unless it could be a part's name.
  const std::string name = part.substr(0, part.find('['));
  if (may_be_raw && is_raw_type(name) && !is_zip(head) &&
      !(is_text && start.find(name) != std::string::npos))
    return Source::raw;
  if (is_npy(head)) return Source::npy;
  if (std::ranges::count(videos, lowercase(path.extension().string())) > 0 || is_animated_png(path))
    return Source::video;
  if (is_zip(head) || is_png(head) || is_jpeg(head)) return Source::whole;
  if (is_classic_netcdf(head)) return Source::netcdf;
  if (is_tiff(head)) return Source::tiff;
  if (is_vti(head)) return Source::vti;
  // MATLAB's version 4 has no signature, so raw numbers can look like it.
  if (may_be_raw && !is_text && !head.starts_with("MATLAB")) return Source::raw;
  if (is_matlab(head)) return Source::matlab;
  return is_binary(head) ? Source::whole : Source::table;
}

Source::Kind kind_of(const fs::path& path, const std::string& part) {
  if (is_zarr(path)) return Source::zarr;
  if (is_sequence(path)) return Source::sequence;
  // A pipe can be read only once, so its first bytes cannot be examined here.
  std::error_code ignored;
  return fs::is_regular_file(path, ignored) ? kind_of_file(path, part) : Source::whole;
}

}  // namespace

Source::Source(const std::string& name) : path(name) {
  const auto split_at = [&](std::size_t end, std::size_t start) {
    path = name.substr(0, end);
    part = name.substr(start);
  };
  for (std::size_t colon = name.find(':'); colon != std::string::npos && !is_there(path);
       colon = name.find(':', colon + 1)) {
    std::error_code ignored;
    const fs::path file = name.substr(0, colon);
    if (colon > 0 && (fs::is_regular_file(file, ignored) || is_zarr(file)))
      split_at(colon, colon + 1);
  }
  if (!is_there(path) && is_url(name) && !is_there(path.parent_path()))
    reject("it is a URL, and only files are read; download it first");
  if (const auto selected = is_there(path) ? std::nullopt : split_selection(name)) {
    const std::string& start = selected->name;
    // A range of letters in a pattern, as in "*:[a-z]", has a dash after its first.
    const bool is_of_letters = selected->selection.size() == 3 && selected->selection[1] == '-';
    if (start.ends_with(':') && is_sequence(start.substr(0, start.size() - 1)) && !is_of_letters)
      split_at(start.size() - 1, start.size());
    if (!start.empty() && is_zarr(start)) split_at(start.size(), start.size());
  }
  // A colon belongs to a pattern only if some file's name has it there.
  if (part.empty() && name.find(':') != std::string::npos && !is_there(path) &&
      files_matching(path).empty()) {
    for (std::size_t colon = name.find(':', 1); colon != std::string::npos && part.empty();
         colon = name.find(':', colon + 1)) {
      const fs::path files = name.substr(0, colon);
      if (is_sequence(files) && !files_matching(files).empty()) split_at(colon, colon + 1);
    }
  }
  kind = name.empty() ? whole : kind_of(path, part);
}

bool Source::has_coordinates() const {
  const Kind each = kind == sequence ? kind_of(find_sequence(path)[0], "") : kind;
  return each == hdf5 || each == netcdf || each == zarr;
}

bool is_binary(std::string_view head) {
  return head.find('\0') != std::string::npos && !head.starts_with("\xFF\xFE") &&
         !head.starts_with("\xFE\xFF");
}

}  // namespace pinion::io
