#include "core/io/variables/hdf5_variable.hpp"

#include <algorithm>
#include <array>

#include "core/io/base/input_checks.hpp"
#include "core/io/hdf5/hdf5_reader.hpp"
#include "core/io/variables/cf_variable.hpp"
#include "core/io/variables/chunks.hpp"
#include "core/io/variables/column_major.hpp"
#include "core/io/variables/vtkhdf_field.hpp"
#include "core/support/messages.hpp"

namespace pinion::io {
namespace {

constexpr const char* vtk_times = "/VTKHDF/Steps/Values";
constexpr std::array vtk_groups{"/VTKHDF/PointData/", "/VTKHDF/CellData/"};

bool is_vtk_array(const std::string& dataset) {
  return std::ranges::any_of(vtk_groups,
                             [&](const char* group) { return dataset.starts_with(group); });
}

class Hdf5Array final : public FileArray {
 public:
  /// `scales` is shared by the arrays of a file, and is filled by the first that needs it.
  Hdf5Array(const Hdf5Reader& file, std::optional<Hdf5Scales>& scales, std::string dataset)
      : file_(file),
        scales_(scales),
        dataset_(std::move(dataset)),
        cache_(file.cache_chunks(dataset_)) {}

  Shape shape() const override { return file_.shape_of(dataset_); }
  StoredType type() const override { return file_.type_of(dataset_); }
  Array read(const Box& box) const override { return file_.read(dataset_, box.first, box.counts); }

  Convention convention() const override {
    const bool is_netcdf = file_.has_attribute("/", "_NCProperties") ||
                           file_.has_attribute(dataset_, "DIMENSION_LIST") ||
                           file_.has_attribute(dataset_, "_Netcdf4Dimid");
    return is_netcdf ? Convention::netcdf : Convention::none;
  }

  std::vector<std::string> dimensions() const override {
    if (text("CLASS") == "DIMENSION_SCALE") return {dataset_};
    if (is_vtk_array(dataset_) && file_.has_attribute("/VTKHDF/Steps", "NSteps"))
      return {vtk_times};
    if (!file_.has_attribute(dataset_, "DIMENSION_LIST")) return {};
    std::vector<std::string> names(shape().size());
    for (std::size_t axis = 0; axis < names.size(); ++axis) {
      if (const auto scales = attached_coordinates(axis); !scales.empty()) names[axis] = scales[0];
    }
    return names;
  }

  std::vector<std::string> attached_coordinates(std::size_t axis) const override {
    if (!file_.has_attribute(dataset_, "DIMENSION_LIST")) return {};
    if (!scales_) scales_ = file_.scales();
    return (*scales_)[{dataset_, axis}];
  }

  std::optional<Attribute> attribute(const std::string& name) const override {
    if (dataset_ == vtk_times && name == "standard_name") return Attribute{.text = "time"};
    return file_.attribute(dataset_, name);
  }

 private:
  const Hdf5Reader& file_;
  std::optional<Hdf5Scales>& scales_;
  std::string dataset_;
  std::shared_ptr<void> cache_;
};

class Hdf5Store final : public ArrayStore {
 public:
  explicit Hdf5Store(const std::filesystem::path& path) : file_(path), paths_(file_.datasets()) {
    std::erase_if(paths_, [&](const std::string& one) { return is_bare_dimension(one); });
  }

  std::vector<std::string> paths() const override { return paths_; }
  std::unique_ptr<FileArray> open(const std::string& path) const override {
    return std::make_unique<Hdf5Array>(file_, scales_, path);
  }

  const Hdf5Reader& file() const { return file_; }

  /// Returns the dataset that a user means by `name`.
  std::string find(const std::string& name) const {
    if (name.empty()) return only_dataset();
    const std::string wanted = name.starts_with('/') ? name : '/' + name;
    // NetCDF renames a variable that has the name of a dimension but is not its coordinates.
    const std::size_t last_part = wanted.rfind('/') + 1;
    std::vector<std::string> spellings{
        wanted.substr(0, last_part) + "_nc4_non_coord_" + wanted.substr(last_part), wanted};
    for (const char* group : vtk_groups) spellings.push_back(group + name);
    // The field `s.u` of a MATLAB struct is in the group `s`.
    if (file_.has_attribute(wanted.substr(0, wanted.find('.')), "MATLAB_class"))
      std::ranges::replace(spellings.emplace_back(wanted), '.', '/');
    const auto found = std::ranges::find_first_of(spellings, paths_);
    if (found != spellings.end()) return *found;
    if (is_bare_dimension(wanted))
      reject("{} is a dimension without values, and no variable", wanted);
    return choose_variable(*this, wanted, "dataset");
  }

 private:
  /// NetCDF stores each dimension that has no coordinates as a dataset of zeros.
  bool is_bare_dimension(const std::string& dataset) const {
    return file_.has_attribute(dataset, "CLASS") &&
           file_.attribute(dataset, "NAME")
               .value_or(Attribute{})
               .text.starts_with("This is a netCDF dimension but not");
  }

  /// Leaves out what only serves others: the coordinates of axes, and MATLAB's and VTK's records.
  std::string only_dataset() const {
    std::vector<std::string> main = paths_;
    const bool is_vtk = std::ranges::any_of(paths_, is_vtk_array);
    std::erase_if(main, [&](const std::string& one) {
      return one.starts_with("/#") || (one.starts_with("/VTKHDF/") && !is_vtk_array(one)) ||
             (is_vtk && one.starts_with("/Pinion/")) || file_.has_attribute(one, "REFERENCE_LIST");
    });
    if (is_vtk && main.size() > 1) {
      for (std::string& one : main) one.erase(0, is_vtk_array(one) ? one.rfind('/') + 1 : 0);
      return choose_part("", main, "array");
    }
    return main.size() == 1 ? main[0] : choose_variable(*this, "", "dataset");
  }

  Hdf5Reader file_;
  std::vector<std::string> paths_;
  mutable std::optional<Hdf5Scales> scales_;
};

/// VTK orders the components of a vector as (x, y, z), and a field orders them as its axes. Only
/// the dataset's whole path, which gives what is stored, leaves no doubt about which is meant.
void refuse_vtk_vectors(const Hdf5Reader& file, const std::string& dataset) {
  const Shape shape = file.shape_of(dataset);
  const std::vector<double> extent =
      file.attribute("/VTKHDF", "WholeExtent").value_or(Attribute{}).numbers;
  double tuples = 1;
  for (std::size_t k = 1; k < extent.size(); k += 2)
    tuples *=
        std::max(extent[k] - extent[k - 1] + (dataset.starts_with(vtk_groups[0]) ? 1 : 0), 1.0);
  const bool has_steps = file.has_attribute("/VTKHDF/Steps", "NSteps") && !shape.empty();
  const double components =
      claimed_count({shape.begin() + (has_steps ? 1 : 0), shape.end()}) / tuples;
  if (extent.empty() || (components != 3 && components != 9) || file.type_of(dataset).bytes == 1)
    return;
  reject(
      "the components of {0} may be in VTK's order (x, y, z); FILE:{0} reads them as stored, and "
      "[..., ::-1] after that reverses them, or [..., 1::-1] for vectors in a plane",
      dataset);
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

std::unique_ptr<Variable> open_hdf5(const std::filesystem::path& path, const std::string& name) {
  const auto store = std::make_shared<const Hdf5Store>(path);
  const Hdf5Reader& file = store->file();
  const std::string dataset = store->find(name);
  const bool is_column_major = is_from_matlab(file, dataset);
  file.check_sources(dataset);
  if (is_vtk_array(dataset) && name.find('/') == std::string::npos) {
    if (const std::optional<Attribute> manifest = file.attribute("/", "pinion_manifest")) {
      if (auto field = as_saved_field(open_cf_variable(store, dataset), dataset, manifest->text))
        return field;
    }
    refuse_vtk_vectors(file, dataset);
  }
  std::unique_ptr<Variable> variable = open_cf_variable(store, dataset);
  if (!is_column_major) return variable;
  const bool is_logical =
      file.attribute(dataset, "MATLAB_class").value_or(Attribute{}).text == "logical";
  const Origin origin = is_logical ? Origin::numbers : variable->origin();
  return column_major(std::move(variable), origin);
}

}  // namespace pinion::io
