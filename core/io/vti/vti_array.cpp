#include "core/io/vti/vti_array.hpp"

#include <algorithm>
#include <cmath>

#include "core/support/arithmetic.hpp"
#include "core/support/messages.hpp"

namespace pinion::io {
namespace {

bool is_array_element(const XmlElement& element) {
  return element.name == "DataArray" || element.name == "Array";
}

std::string array_name_of(const XmlElement& element) { return element.get("Name", "unnamed"); }

/// Parses a file up to its appended data, and keeps the text only of arrays that `part` may mean.
XmlElement parse_vtk_file(const InputFile& file, const std::string& part) {
  Buffer block;
  std::uint64_t offset = 0;
  const auto next = [&] {
    block = file.read(offset, std::min<std::uint64_t>(file.size() - offset, 1 << 20));
    offset += block.size();
    return block.view();
  };
  const auto keeps_text = [&](const XmlElement& element) {
    if (element.name == "VTKFile" && element.get("type") != "ImageData") {
      reject(
          "it is a VTK file of the type '{}', and only ImageData is read; in ParaView, apply "
          "Resample To Image and save a .vti file",
          element.get("type"));
    }
    return is_array_element(element) && (part.empty() || part.ends_with(array_name_of(element)));
  };
  return parse_xml(next, {keeps_text, "AppendedData"});
}

struct ArrayName {
  std::string name;
  bool is_cell_data;
};

/// Lists a piece's arrays by the names that pick them. A name that both points and cells have is
/// given as "PointData/NAME" and "CellData/NAME".
std::map<std::string, ArrayName> arrays_of(const XmlElement& piece) {
  std::map<std::string, ArrayName> arrays;
  for (const char* group : {"PointData", "CellData"}) {
    for (const XmlElement* data : piece.all(group)) {
      for (const XmlElement& element : data->children) {
        if (!is_array_element(element)) continue;
        const ArrayName array{array_name_of(element), data->name == "CellData"};
        const auto [entry, is_new] = arrays.emplace(array.name, array);
        if (is_new || entry->second.is_cell_data == array.is_cell_data) continue;
        arrays.emplace("PointData/" + array.name, entry->second);
        arrays.emplace("CellData/" + array.name, array);
        arrays.erase(entry);
      }
    }
  }
  return arrays;
}

/// Whether VTK adds an array of this name by itself.
bool is_bookkeeping(const std::string& name) {
  return name == "vtkGhostType" || name == "vtkGhostLevels" || name == "vtkValidPointMask";
}

}  // namespace

VtiArray::VtiArray(const std::filesystem::path& path, const std::string& part)
    : file_(path),
      root_(parse_vtk_file(file_, part)),
      encoding_(file_, root_),
      image_(root_.first("ImageData")) {
  if (image_ == nullptr || image_->first("Piece") == nullptr)
    reject("it has no ImageData element with a Piece");
  std::map<std::string, ArrayName> arrays;
  for (const XmlElement* piece : image_->all("Piece")) {
    if (arrays.empty()) arrays = arrays_of(*piece);
  }
  if (!arrays.contains(part) && find_field_data(part)) return;
  std::vector<std::string> names;
  for (const auto& [name, array] : arrays) {
    if (name == part || !is_bookkeeping(array.name)) names.push_back(name);
  }
  const bool wants_grid = (part == "x" || part == "y" || part == "z") && !arrays.contains(part);
  name_ = wants_grid && !names.empty() ? names[0] : choose_part(part, names, "array");
  is_cell_data_ = arrays.at(name_).is_cell_data;
  with_context("the array " + name_, [&] { find_pieces(arrays.at(name_).name); });
}

Box VtiArray::box_of(const XmlElement& element, const std::string& attribute) const {
  const std::vector<double> ends = element.numbers(attribute);
  const auto is_index = [](double end) { return std::abs(end) < 0x1p31 && end == std::floor(end); };
  if (ends.size() != 6 || !std::ranges::all_of(ends, is_index))
    reject("its {} '{:.80}' is not six whole numbers", attribute, element.get(attribute));
  Box box;
  for (const std::size_t at : {4, 2, 0}) {
    const auto points = static_cast<std::int64_t>(std::max(ends[at + 1] - ends[at] + 1, 0.0));
    box.first.push_back(static_cast<std::int64_t>(ends[at]));
    box.counts.push_back(is_cell_data_ && points > 1 ? points - 1 : points);
  }
  box.first.push_back(0);
  box.counts.push_back(components_);
  if (claimed_count(box.counts) > 0x1p56)
    reject("its {} '{}' is too large for any file", attribute, element.get(attribute));
  return box;
}

bool VtiArray::find_field_data(const std::string& array) {
  const XmlElement* data = image_->first("FieldData");
  if (data == nullptr || array.empty()) return false;
  const auto found = std::ranges::find(data->children, array, array_name_of);
  if (found == data->children.end()) return false;
  name_ = array;
  is_field_data_ = true;
  Shape grid = found->counts("PinionShape");
  if (grid.empty()) grid = {found->count("NumberOfTuples", 1)};
  grid.push_back(found->count("NumberOfComponents", 1));
  if (grid.size() > 4 || claimed_count(grid) == 0 || claimed_count(grid) > 0x1p56)
    reject("the array {} cannot have the shape {}", array, to_string(grid));
  whole_ = {Shape(4), joined(Shape(4 - grid.size(), 1), grid)};
  pieces_.push_back({whole_, &*found});
  return true;
}

void VtiArray::find_pieces(const std::string& array) {
  for (const XmlElement* piece : image_->all("Piece")) {
    const XmlElement* data = piece->first(is_cell_data_ ? "CellData" : "PointData");
    if (data == nullptr) continue;
    const auto has_name = [&](const XmlElement& one) {
      return is_array_element(one) && array_name_of(one) == array;
    };
    if (std::ranges::count_if(data->children, has_name) > 1)
      reject("it is in the file several times, as for several time steps; save a file for each");
    const auto found = std::ranges::find_if(data->children, has_name);
    if (found == data->children.end()) continue;
    if (pieces_.empty()) {
      components_ = found->count("NumberOfComponents", 1);
      is_tensors_ = data->get("Tensors") == array;
    } else if (found->count("NumberOfComponents", 1) != components_ ||
               found->get("type") != element().get("type")) {
      reject("its pieces differ in their type or their number of components");
    }
    const Box place = box_of(*piece, "Extent");
    if (element_count(place.counts) > 0) pieces_.push_back({place, &*found});
  }
  whole_ = box_of(*image_, "WholeExtent");
  if (pieces_.empty() || element_count(whole_.counts) == 0) reject("it has no elements");
}

std::optional<EvenAxis> VtiArray::axis(std::size_t direction) const {
  if (is_field_data_) return std::nullopt;
  const auto numbers = [&](const std::string& attribute, const std::vector<double>& otherwise) {
    const std::vector<double> found = image_->numbers(attribute);
    if (!found.empty() && found.size() != otherwise.size())
      reject("its {} is not {} numbers", attribute, otherwise.size());
    return found.empty() ? otherwise : found;
  };
  const std::vector<double> matrix = numbers("Direction", {1, 0, 0, 0, 1, 0, 0, 0, 1});
  for (std::size_t k = 0; k < 3; ++k) {
    if (k != direction && matrix[3 * direction + k] != 0) return std::nullopt;
  }
  const double spacing = numbers("Spacing", {1, 1, 1})[direction] * matrix[4 * direction];
  const std::vector<double> ends = image_->numbers("WholeExtent");
  const bool has_cells = is_cell_data_ && ends[2 * direction + 1] > ends[2 * direction];
  const double first = ends[2 * direction] + (has_cells ? 0.5 : 0);
  return EvenAxis{whole_.counts[2 - direction],
                  numbers("Origin", {0, 0, 0})[direction] + first * spacing, spacing};
}

void VtiArray::check_cover(const Box& box) const {
  const Shape grid(box.counts.begin(), box.counts.end() - 1);
  std::vector<bool> is_covered(element_count(grid));
  for (const Piece& piece : pieces_) {
    Box shared = overlap_of(piece.place, box);
    for (std::size_t axis = 0; axis < grid.size(); ++axis) shared.first[axis] -= box.first[axis];
    shared.counts.pop_back();
    for_each_run_of_box(grid, shared.first, shared.counts,
                        [&](std::int64_t, std::int64_t at, std::int64_t count) {
                          std::fill_n(is_covered.begin() + at, count, true);
                        });
  }
  if (std::find(is_covered.begin(), is_covered.end(), false) != is_covered.end())
    reject("its pieces do not cover its WholeExtent");
}

Array VtiArray::read(const Box& box) {
  check_memory_for(claimed_count(box.counts) * sizeof(float));
  Box wanted = box;
  for (std::size_t axis = 0; axis < 3; ++axis) wanted.first[axis] += whole_.first[axis];
  check_cover(wanted);
  std::optional<Array> values;
  for (Piece& piece : pieces_) {
    const Box shared = overlap_of(piece.place, wanted);
    if (element_count(shared.counts) == 0) continue;
    if (!piece.data) {
      piece.data = std::make_unique<VtiData>(file_, encoding_, *piece.element,
                                             element_count(piece.place.counts));
    }
    // Each plane is read from its first wanted number to its last.
    const Shape strides = strides_in_c_order(piece.place.counts);
    Box plane = shared;
    plane.counts[0] = 1;
    for (; plane.first[0] < shared.first[0] + shared.counts[0]; ++plane.first[0]) {
      std::int64_t first = 0;
      std::int64_t count = 1;
      for (std::size_t axis = 0; axis < strides.size(); ++axis) {
        first += (plane.first[axis] - piece.place.first[axis]) * strides[axis];
        count += (plane.counts[axis] - 1) * strides[axis];
      }
      const Block block{piece.data->read(first, count), strides};
      if (!values) values = zeros_like(block.values, box.counts);
      copy_overlap(block, plane, *values, wanted);
    }
  }
  return std::move(*values);
}

}  // namespace pinion::io
