// Works out which files, and which part of them, the name of an input means.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

namespace pinion::io {

/// The file that an input comes from. Its name may also pick a part: `file.h5:/name`.
struct Source {
  enum Kind : std::uint8_t {
    whole,  ///< It is read at once, and its first bytes tell its format.
    npy,
    hdf5,
    video,
    sequence,  ///< A folder, or a pattern for the names of files.
  };

  explicit Source(const std::string& name);

  std::filesystem::path path;
  std::string part;
  Kind kind = whole;
};

/// Returns the files of a sequence, in the order of the numbers in their names.
std::vector<std::filesystem::path> list_sequence(const std::filesystem::path& pattern);

}  // namespace pinion::io
