#include "core/io/vti/vti_reader.hpp"

#include <algorithm>
#include <cstring>
#include <numeric>

#include "core/io/base/input_stream.hpp"
#include "core/io/vti/vti_array.hpp"
#include "core/support/arithmetic.hpp"
#include "core/support/messages.hpp"

namespace pinion::io {
namespace {

constexpr std::string_view legacy_vtk_mark = "# vtk DataFile";

/// One way to see a file's array as a field.
struct VtiForm {
  /// The file's axes that the field has. They count z, y and x as 0, 1 and 2.
  Shape axes;
  Shape tensor;
};

/// Returns the last `count` of the file's three axes.
Shape last_axes(std::int64_t count) {
  Shape axes(count);
  std::iota(axes.begin(), axes.end(), 3 - count);
  return axes;
}

class VtiVariable final : public Variable {
 public:
  explicit VtiVariable(std::unique_ptr<VtiArray> array)
      : array_(std::move(array)),
        components_(array_->shape()[3]),
        is_bytes_(array_->element().get("type") == "UInt8"),
        is_saved_field_(array_->element().attributes.contains("PinionShape")),
        is_saved_as_xyz_(array_->element().get("PinionOrder") == "xyz") {
    form_ = is_saved_field_ ? saved_form() : usual_form();
  }

  Shape shape() const override { return shape_of(form_); }

  Origin origin() const override {
    if (is_bytes_) return Origin::bytes;
    return element_ == Element::color && form_.tensor == Shape{3} ? Origin::color_image
                                                                  : Origin::numbers;
  }

  std::string axis_name(std::size_t axis) const override {
    return axis < form_.axes.size() ? std::string{"zyx"[form_.axes[axis]]} : "";
  }

  std::optional<Coordinate> coordinate(std::size_t axis) const override {
    if (axis >= form_.axes.size()) return std::nullopt;
    const std::optional<EvenAxis> found = array_->axis(2 - form_.axes[axis]);
    return found ? std::optional(found->coordinate()) : std::nullopt;
  }

  /// Keeps the axes of one point, and the components of zeros, that the field has.
  void suit(const Shape& wanted) override {
    if (is_saved_field_) return;
    std::vector<Shape> tensors{form_.tensor, {components_}};
    if (components_ == 9) tensors.push_back({3, 3});
    for (const bool is_frame : {false, true}) {
      for (const Shape& axes : {form_.axes, last_axes(1), last_axes(2), last_axes(3)}) {
        for (const Shape& tensor : tensors) {
          const VtiForm form{axes, tensor};
          const Shape shape = shape_of(form);
          if (!is_possible(form) || (is_frame && shape.empty())) continue;
          if (Shape(shape.begin() + (is_frame ? 1 : 0), shape.end()) != wanted) continue;
          form_ = form;
          return;
        }
      }
    }
  }

  Array read(const Box& box) const override {
    const std::size_t rank = form_.axes.size();
    Box stored{{0, 0, 0, 0}, {1, 1, 1, components_}};
    for (std::size_t k = 0; k < rank; ++k) {
      stored.first[form_.axes[k]] = box.first[k];
      stored.counts[form_.axes[k]] = box.counts[k];
    }
    const Array numbers = read_stored(stored);
    Shape places;
    for (Shape entry :
         positions_in({box.counts.begin() + std::ssize(form_.axes), box.counts.end()})) {
      for (std::size_t k = 0; k < entry.size(); ++k) entry[k] += box.first[rank + k];
      places.push_back(place_of(form_, entry));
    }
    Array values = Array::zeros(box.counts, numbers.precision(), element_);
    const std::int64_t real_bytes = size_of(numbers.precision());
    const std::span<const std::byte> from = numbers.bytes();
    std::byte* to = values.bytes().data();
    for (std::size_t point = 0; point < from.size(); point += components_ * real_bytes) {
      for (const std::int64_t place : places) {
        std::memcpy(to, &from[point + place * real_bytes], parts() * real_bytes);
        to += parts() * real_bytes;
      }
    }
    return values;
  }

 private:
  std::int64_t parts() const { return element_ == Element::complex ? 2 : 1; }

  Array read_stored(const Box& box) const {
    return with_context("the array " + array_->name(), [&] { return array_->read(box); });
  }

  Shape shape_of(const VtiForm& form) const {
    Shape grid;
    for (const std::int64_t axis : form.axes) grid.push_back(array_->shape()[axis]);
    return joined(grid, form.tensor);
  }

  /// Whether the file has the field's vectors or matrices as (x, y, z). Unless Pinion says so, that
  /// goes for those with an entry for each axis, except that three bytes are a colour.
  bool is_reordered(const VtiForm& form) const {
    const std::int64_t order = std::ssize(form.tensor);
    if (element_ != Element::real || order == 0 || components_ != (order == 1 ? 3 : 9))
      return false;
    if (!is_saved_field_)
      return !is_bytes_ && std::ranges::count(form.tensor, std::ssize(form.axes)) == order;
    return is_saved_as_xyz_ && std::ranges::max(form.tensor) <= std::ssize(form.axes);
  }

  bool is_possible(const VtiForm& form) const {
    for (std::int64_t axis = 0; axis < 3; ++axis) {
      if (array_->shape()[axis] > 1 && std::ranges::count(form.axes, axis) == 0) return false;
    }
    return is_reordered(form) || claimed_count(form.tensor) * static_cast<double>(parts()) ==
                                     static_cast<double>(components_);
  }

  /// Returns the file's component that has an entry of the field's tensor, or its real part.
  std::int64_t place_of(const VtiForm& form, const Shape& entry) const {
    std::int64_t place = 0;
    for (std::size_t k = 0; k < entry.size(); ++k) {
      // The members of an ensemble are a first axis, for which a vector has no entry.
      const std::int64_t axis = std::ssize(form.axes) - form.tensor[k] + entry[k];
      place =
          is_reordered(form) ? 3 * place + 2 - form.axes[axis] : form.tensor[k] * place + entry[k];
    }
    return place * parts();
  }

  /// Reads the attributes with which Pinion marks the arrays that it writes.
  VtiForm saved_form() {
    const XmlElement& element = array_->element();
    if (element.get("PinionElement") == "complex") element_ = Element::complex;
    if (element.get("PinionElement") == "color") element_ = Element::color;
    const std::int64_t rank = std::ssize(element.counts("PinionShape"));
    VtiForm form{last_axes(std::min<std::int64_t>(rank, 3)), element.counts("PinionTensor")};
    if (form.tensor.size() > 2 || std::ranges::count(form.tensor, 0) > 0 || !is_possible(form))
      reject("the array {} does not fit its PinionShape and PinionTensor", array_->name());
    return form;
  }

  VtiForm usual_form() const {
    Shape axes = last_axes(3);
    std::erase_if(axes, [&](std::int64_t axis) { return array_->shape()[axis] == 1; });
    if (components_ == 1) return {axes, {}};
    VtiForm spatial{axes, Shape(components_ == 9 ? 2 : 1, std::ssize(axes))};
    if (axes.size() >= 2 && is_reordered(spatial) && (axes.size() == 3 || keeps_all(spatial)))
      return spatial;
    return {axes, components_ == 9 && array_->is_tensors() ? Shape{3, 3} : Shape{components_}};
  }

  /// Whether the components that a form leaves out are 0 at every point.
  bool keeps_all(const VtiForm& form) const {
    std::vector<bool> is_kept(components_);
    for (const Shape& entry : positions_in(form.tensor)) is_kept[place_of(form, entry)] = true;
    Box line{{0, 0, 0, 0}, array_->shape()};
    const std::int64_t axis = form.axes[0];
    for (line.counts[axis] = 1; line.first[axis] < array_->shape()[axis]; ++line.first[axis]) {
      const std::vector<double> numbers = read_stored(line).to_vector();
      for (std::size_t i = 0; i < numbers.size(); ++i) {
        if (!is_kept[i % components_] && numbers[i] != 0) return false;
      }
    }
    return true;
  }

  std::unique_ptr<VtiArray> array_;
  std::int64_t components_;
  bool is_bytes_;
  bool is_saved_field_;
  bool is_saved_as_xyz_;
  Element element_ = Element::real;
  VtiForm form_;
};

}  // namespace

bool is_vti(std::string_view head) {
  if (head.starts_with(legacy_vtk_mark)) return true;
  const std::size_t start = head.find_first_not_of("\xEF\xBB\xBF \t\r\n");
  return start != std::string_view::npos && head[start] == '<' &&
         head.find("VTKFile") != std::string_view::npos;
}

std::unique_ptr<Variable> open_vti(const std::filesystem::path& path, const std::string& part) {
  if (InputStream(path).take(legacy_vtk_mark.size()) == legacy_vtk_mark)
    reject("it is in VTK's legacy format; open it in ParaView, and save a .vti file");
  auto array = std::make_unique<VtiArray>(path, part);
  if (part.empty() || array->name() == part) return std::make_unique<VtiVariable>(std::move(array));
  const std::optional<EvenAxis> axis = array->axis(part[0] - 'x');
  if (!axis) reject("it has no coordinates along its axes, because its grid is rotated");
  return std::make_unique<AxisVariable>(*axis, part);
}

}  // namespace pinion::io
