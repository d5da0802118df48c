// The attribute `pinion_manifest` of a NetCDF, Zarr or VTKHDF file. It is JSON that says where each
// field is and what type it has, so that a later run can continue the field or keep it.
#pragma once

#include <functional>
#include <set>

#include "core/io/hdf5/array_spec.hpp"
#include "core/io/writing/output.hpp"

namespace pinion::io::writing {

class Layout;

inline constexpr const char* manifest_attribute = "pinion_manifest";

/// The array of a field, or of one of its coordinates.
struct ListedArray {
  /// The coordinate's name, which is empty for the field itself.
  std::string coordinate;
  std::string path;
  /// The texts of its entry, among which are the attributes that Pinion gave it.
  AttributeList texts{};
};

/// A field in a file of an earlier run.
struct FinishedField {
  Output output;
  bool is_series = false;
  std::int64_t frames = 1;
  /// The moment of the first frame. For a series it has only the step.
  Moment first{};
  /// The paths of the arrays with the values, and with a series' steps and clock.
  std::string array{};
  std::string steps{};
  std::string clock{};
  std::vector<ListedArray> arrays{};
};

struct Manifest {
  std::vector<FinishedField> fields{};
  /// The paths of all the arrays and dimensions that belong to the fields.
  std::set<std::string> arrays{};
};

/// `run` is the run that the file as a whole records, and `group` comes before the names of the
/// coordinates.
std::string manifest_text(const Layout& layout, const RunInfo& run, const std::string& group);

/// `read` returns the values of a coordinate by its path. Throws an InputError if the text is no
/// manifest.
Manifest parse_manifest(const std::string& text, const Destination& file, const RunInfo& run,
                        const std::function<Array(const std::string&)>& read);

}  // namespace pinion::io::writing
