#include "core/io/variables/hdf5_variable.hpp"

#include <algorithm>
#include <array>

#include "core/io/base/input_checks.hpp"
#include "core/io/base/npy.hpp"
#include "core/support/messages.hpp"

namespace pinion::io {
namespace {

/// NetCDF stores each dimension that has no coordinates as a dataset of zeros.
bool is_bare_dimension(const Hdf5Reader& file, const std::string& dataset) {
  return file.has_attribute(dataset, "CLASS") && file.has_attribute(dataset, "NAME") &&
         file.text(dataset, "NAME").starts_with("This is a netCDF dimension but not");
}

/// Whether a dataset only serves others: the coordinates of an axis, or MATLAB's own records.
bool is_auxiliary(const Hdf5Reader& file, const std::string& dataset) {
  return dataset.starts_with("/#") || file.has_attribute(dataset, "REFERENCE_LIST");
}

std::string find_variable(const Hdf5Reader& file, const std::string& name) {
  std::vector<std::string> datasets = file.datasets();
  const std::string wanted = name.empty() || name.starts_with('/') ? name : '/' + name;
  // NetCDF renames a variable that has the name of a dimension but is not its coordinates.
  const std::size_t last_part = wanted.rfind('/') + 1;
  std::string renamed = wanted.substr(0, last_part) + "_nc4_non_coord_" + wanted.substr(last_part);
  if (std::ranges::count(datasets, renamed) > 0) return renamed;
  if (!wanted.empty() && is_bare_dimension(file, wanted))
    reject("{} is a dimension without values, and no variable", wanted);
  std::erase_if(datasets, [&](const std::string& one) { return is_bare_dimension(file, one); });
  if (wanted.empty()) {
    std::vector<std::string> main = datasets;
    std::erase_if(main, [&](const std::string& one) { return is_auxiliary(file, one); });
    if (main.size() == 1) return main[0];
  }
  return choose_part(wanted, datasets, "dataset");
}

/// Returns whether MATLAB or Octave wrote a dataset. Refuses one whose numbers are no array's.
bool is_from_matlab(const Hdf5Reader& file, const std::string& dataset) {
  const std::string group = dataset.substr(0, dataset.rfind('/') + 1);
  if (file.has_attribute(group, "MATLAB_sparse"))
    reject("{} is part of a sparse matrix; save it with full()", dataset);
  if (file.has_attribute(dataset, "MATLAB_empty") ||
      file.has_attribute(dataset, "OCTAVE_EMPTY_MATRIX"))
    reject("the array {} is empty", dataset);
  if (!file.has_attribute(dataset, "MATLAB_class"))
    return file.has_attribute(group, "OCTAVE_NEW_FORMAT");
  constexpr std::array numeric{"double", "single", "logical", "int8",   "int16", "int32",
                               "int64",  "uint8",  "uint16",  "uint32", "uint64"};
  const std::string kind = file.text(dataset, "MATLAB_class");
  if (std::ranges::count(numeric, kind) == 0)
    reject("{} has MATLAB's class '{}', and not numbers", dataset, kind);
  return true;
}

}  // namespace

Hdf5Variable::Hdf5Variable(const std::filesystem::path& path, const std::string& name)
    : file_(path),
      dataset_(find_variable(file_, name)),
      is_column_major_(is_from_matlab(file_, dataset_)) {
  file_.check_sources(dataset_);
}

Shape Hdf5Variable::shape() const {
  Shape shape = file_.shape_of(dataset_);
  if (is_column_major_) std::ranges::reverse(shape);
  return shape;
}

bool Hdf5Variable::holds_bytes() const {
  const bool is_logical = file_.has_attribute(dataset_, "MATLAB_class") &&
                          file_.text(dataset_, "MATLAB_class") == "logical";
  return packing_.gives_bytes() && !is_logical;
}

Array Hdf5Variable::read(std::optional<std::int64_t> frame) const {
  Array values = file_.read(dataset_, frame);
  packing_.unpack(values);
  if (!is_column_major_) return values;
  return decode_npy_data({npy_type(values), true, shape()}, as_text(values.bytes()));
}

}  // namespace pinion::io
