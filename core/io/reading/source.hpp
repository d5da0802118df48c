// Works out which files, and which part of them, the name of an input means.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>

namespace pinion::io {

/// The file that an input comes from. Its name may also pick a part: `file.h5:/name`.
struct Source {
  enum Kind : std::uint8_t {
    whole,  ///< It is read at once, and its first bytes tell its format.
    npy,
    hdf5,
    video,     ///< An animated PNG counts as one.
    sequence,  ///< A folder, or a pattern for the names of files.
  };

  explicit Source(const std::string& name);

  std::filesystem::path path;
  std::string part;
  Kind kind = whole;
};

}  // namespace pinion::io
