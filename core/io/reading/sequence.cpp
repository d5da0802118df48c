#include "core/io/reading/sequence.hpp"

#include <fnmatch.h>

#include <algorithm>
#include <limits>
#include <set>

#include "core/io/reading/sequence_checks.hpp"
#include "core/io/tables/cells.hpp"
#include "core/support/messages.hpp"

namespace pinion::io {
namespace {

namespace fs = std::filesystem;

constexpr const char* digits = "0123456789";

/// `%04d` and `{step}` become wildcards for numbers.
std::string as_wildcards(std::string name) {
  for (std::size_t at = 0; at < name.size(); ++at) {
    std::size_t end = std::string::npos;
    if (name.compare(at, 5, "{step") == 0) end = name.find('}', at);
    if (name[at] == '%') end = name.find_first_not_of(digits, at + 1);
    if (end != std::string::npos && (name[end] == '}' || name[end] == 'd'))
      name.replace(at, end + 1 - at, "+([0-9])");
  }
  return name;
}

/// Some text of a name, and the number after it.
struct NamePiece {
  std::string text;
  double value = 0;
  /// The digits of a whole number without leading zeros, since a double cannot tell long ones
  /// apart.
  std::string whole_digits{};

  auto operator<=>(const NamePiece&) const = default;
};

/// Sorts names by the numbers in them. Digits after a point may be a fraction, as in "t0.25", or a
/// number of their own, as in "run3.25".
class NameOrder {
 public:
  explicit NameOrder(const std::vector<fs::path>& files) {
    for (const fs::path& file : files) {
      // In "u.12" and "t0.5", what follows the last point is no extension.
      const bool has_extension =
          file.extension().string().find_first_not_of(digits, 1) != std::string::npos;
      const std::string& name =
          names_.emplace_back(lowercase((has_extension ? file.stem() : file.filename()).string()));
      for (std::size_t at = 0; (at = name.find_first_of(digits, at)) != std::string::npos;
           at = name.find_first_not_of(digits, at))
        before_digits_.insert(name.substr(0, at));
    }
  }

  /// Returns the indices of the files, in order.
  std::vector<std::size_t> sorted(bool has_fractions) {
    keys_.clear();
    std::vector<std::size_t> order;
    for (const std::string& name : names_) {
      order.push_back(keys_.size());
      keys_.push_back(pieces_of(name, has_fractions));
    }
    std::ranges::stable_sort(order,
                             [&](std::size_t a, std::size_t b) { return keys_[a] < keys_[b]; });
    return order;
  }

  /// Whether two files had the same place in the last order.
  bool are_tied(std::size_t a, std::size_t b) const { return keys_[a] == keys_[b]; }
  /// Whether one fraction ends in a needless zero while another is shorter, as in "run3.10" and
  /// "run3.9". No format writes fractions so.
  bool has_padded_fraction() const { return has_padded_fraction_ && fraction_lengths_.size() > 1; }
  /// Whether the fractions can hardly be anything else. They could be counters after a mark other
  /// than a point, or after one whole part that is not 0.
  bool has_clear_fractions() const {
    const bool could_be_counters = whole_parts_.size() == 1 && !whole_parts_.contains(0) &&
                                   fraction_lengths_.size() > 1 && !has_exponent_;
    return !has_other_mark_ && !could_be_counters;
  }

 private:
  /// A dash is a minus if another name has a number in its place, or if it follows a separator.
  bool is_minus(const std::string& name, std::size_t dash) const {
    if (name[dash] != '-') return false;
    return dash == 0 || std::string_view("_=- ").find(name[dash - 1]) != std::string_view::npos ||
           before_digits_.contains(name.substr(0, dash));
  }

  std::vector<NamePiece> pieces_of(const std::string& name, bool has_fractions) {
    const auto end_of_digits = [&](std::size_t at) {
      return std::min(name.find_first_not_of(digits, at), name.size());
    };
    const auto is_before_digits = [&](std::size_t at, std::string_view marks) {
      return at < name.size() && marks.find(name[at]) != std::string_view::npos &&
             end_of_digits(at + 1) > at + 1;
    };
    std::vector<NamePiece> pieces;
    std::size_t taken = 0;
    for (std::size_t at = 0; (at = name.find_first_of(digits, taken)) != std::string::npos;) {
      const std::size_t start = at > taken && is_minus(name, at - 1) ? at - 1 : at;
      const std::size_t point = end_of_digits(at);
      std::string number = name.substr(start, point - start);
      const double whole = parse_number(number)->value.real();
      std::size_t end = point;
      if (has_fractions && is_before_digits(point, ".,p")) {
        end = end_of_digits(point + 1);
        number += '.' + name.substr(point + 1, end - point - 1);
      }
      const bool has_exponent =
          has_fractions && name[end] == 'e' && is_before_digits(end + 1, "+-");
      if (has_exponent) {
        number += name.substr(end, end_of_digits(end + 2) - end);
        has_exponent_ = true;
      } else if (end > point) {
        has_padded_fraction_ = has_padded_fraction_ || (end > point + 2 && name[end - 1] == '0');
        fraction_lengths_.insert(end - point);
        has_other_mark_ = has_other_mark_ || name[point] != '.';
      }
      if (end > point) whole_parts_.insert(whole);
      const std::size_t first = std::min(name.find_first_not_of('0', at), point);
      pieces.push_back({name.substr(taken, start - taken), parse_number(number)->value.real(),
                        point - first > 15 ? name.substr(first, point - first) : ""});
      taken = has_exponent ? end_of_digits(end + 2) : end;
    }
    // A name without a number, such as "img", comes before "img1" and "img (2)".
    pieces.push_back({name.substr(taken), -std::numeric_limits<double>::infinity()});
    return pieces;
  }

  std::vector<std::string> names_;
  /// The start of each name, up to each run of digits in it.
  std::set<std::string> before_digits_;
  std::vector<std::vector<NamePiece>> keys_;
  std::set<double> whole_parts_;
  std::set<std::size_t> fraction_lengths_;
  bool has_padded_fraction_ = false;
  bool has_other_mark_ = false;
  bool has_exponent_ = false;
};

std::vector<fs::path> in_order(const std::vector<fs::path>& files) {
  NameOrder names(files);
  const std::vector<std::size_t> by_wholes = names.sorted(false);
  std::vector<std::size_t> order = names.sorted(true);
  const auto name_at = [&](std::size_t k) { return files[k].filename().string(); };
  if (names.has_padded_fraction()) {
    order = names.sorted(false);
  } else if (order != by_wholes && !names.has_clear_fractions()) {
    const auto [one, other] = std::ranges::mismatch(order, by_wholes);
    reject(
        "the order of {} and {} depends on whether their numbers have fractions; give the numbers "
        "equally many digits",
        name_at(*one), name_at(*other));
  }
  std::vector<fs::path> sorted;
  for (std::size_t k = 0; k < order.size(); ++k) {
    if (k > 0 && names.are_tied(order[k - 1], order[k])) {
      reject("{} and {} have the same place in the order; use a pattern that matches only one",
             name_at(order[k - 1]), name_at(order[k]));
    }
    sorted.push_back(files[order[k]]);
  }
  return sorted;
}

/// Returns a folder's frames. The later kinds of file count only where there are no others, since
/// they are often the originals of the pictures beside them.
std::vector<fs::path> frames_among(const std::vector<fs::path>& files) {
  using Extensions = std::set<std::string>;
  for (const Extensions& extensions :
       {Extensions{".jpeg", ".jpg", ".npy", ".png"}, Extensions{".tif", ".tiff"},
        Extensions{".vti"}, Extensions{".h5", ".hdf5", ".nc", ".nc4", ".zarr"}}) {
    std::vector<fs::path> frames = files;
    std::erase_if(frames, [&](const fs::path& file) {
      return !extensions.contains(lowercase(file.extension().string()));
    });
    if (!frames.empty()) return frames;
  }
  reject("the folder has no PNG, JPEG or .npy file, and no TIFF, .vti, NetCDF, HDF5 or Zarr file");
}

}  // namespace

bool is_pattern(const std::string& name) {
  return as_wildcards(name).find_first_of("*?[") != std::string::npos;
}

std::vector<fs::path> files_matching(const fs::path& pattern) {
  std::error_code error;
  const bool is_folder = fs::is_directory(pattern, error);
  const fs::path folder = is_folder ? pattern : pattern.parent_path();
  const std::string wildcards = is_folder ? "*" : as_wildcards(pattern.filename());

  std::vector<fs::path> files;
  for (const fs::path& file : fs::directory_iterator(folder.empty() ? "." : folder, error)) {
    const int style = FNM_PERIOD | FNM_EXTMATCH | FNM_CASEFOLD;
    if (::fnmatch(wildcards.c_str(), file.filename().c_str(), style) == 0) files.push_back(file);
  }
  std::ranges::sort(files);
  return files;
}

std::vector<fs::path> find_sequence(const fs::path& pattern) {
  std::error_code error;
  if (fs::is_directory(pattern, error)) return frames_among(files_matching(pattern));
  if (!fs::exists(pattern.parent_path(), error) && is_pattern(pattern.parent_path()))
    reject("a pattern may be in the file's name only, and not in a folder's");
  std::vector<fs::path> files = files_matching(pattern);
  if (files.empty()) {
    const std::string name = pattern;
    const bool lacks_colon =
        name.ends_with(']') && fs::exists(name.substr(0, name.rfind('[')), error);
    reject("no file has such a name{}",
           lacks_colon ? "; a selection follows a colon, as in FILE:[0]" : "");
  }
  return files;
}

std::vector<fs::path> list_sequence(const fs::path& pattern) {
  std::vector<fs::path> files = in_order(find_sequence(pattern));
  std::vector<std::string> names;
  for (const fs::path& file : files) names.push_back(file.filename());
  check_times_in(names);
  std::error_code ignored;
  if (fs::is_directory(pattern, ignored)) check_for_one_series(names);
  return files;
}

}  // namespace pinion::io
