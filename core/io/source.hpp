// What the name of an input stands for.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

namespace pinion::io {

/// A file, and perhaps a part of it: `file.h5:/name`.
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

/// The files of a sequence, in the order of the numbers in their names.
std::vector<std::filesystem::path> list_sequence(const std::filesystem::path& pattern);

/// `wanted`, or the only one of `names` if it is empty. `noun` says what they are.
std::string choose_part(const std::string& wanted, const std::vector<std::string>& names,
                        const std::string& noun);

/// Refuses data of so many bytes if the host could not load it.
void check_memory_for(double bytes);

}  // namespace pinion::io
