#include "core/io/variables/vtkhdf_field.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "core/io/variables/chunks.hpp"
#include "core/support/arithmetic.hpp"
#include "core/support/messages.hpp"

namespace pinion::io {
namespace {

/// VTK has all of a point's numbers along one last axis. A vector or a matrix with an entry for
/// each spatial axis is in the order (x, y, z), and is padded to three.
class SavedVtkField final : public Variable {
 public:
  SavedVtkField(std::shared_ptr<const Variable> stored, const nlohmann::json& entry)
      : stored_(std::move(stored)),
        points_(stored_->shape()),
        tensor_(entry.at("tensor").get<Shape>()),
        element_(entry.at("element") == "complex" ? Element::complex : Element::real) {
    // The members of an ensemble are the axis whose entry is a list.
    const auto rank =
        std::ranges::count_if(entry.at("axes"), [](const auto& axis) { return !axis.is_array(); });
    is_spatial_ = entry.at("element") == "real" && !tensor_.empty() &&
                  std::ranges::count(tensor_, rank) == std::ssize(tensor_);
    const double count = claimed_count(is_spatial_ ? Shape(tensor_.size(), 3) : tensor_) *
                         (element_ == Element::complex ? 2 : 1);
    has_components_ = count > 1;
    const bool is_sound = tensor_.size() <= 2 && (!is_spatial_ || rank <= 3) &&
                          std::ranges::all_of(tensor_, [](std::int64_t n) { return n > 0; });
    if (!is_sound ||
        (has_components_ && (points_.empty() || static_cast<double>(points_.back()) != count)))
      reject("its array does not fit the field that Pinion saved");
    if (has_components_) points_.pop_back();
  }

  Shape shape() const override { return joined(points_, tensor_); }
  Origin origin() const override { return stored_->origin(); }
  std::string axis_name(std::size_t axis) const override { return stored_->axis_name(axis); }
  std::optional<Coordinate> coordinate(std::size_t axis) const override {
    return axis < points_.size() ? stored_->coordinate(axis) : std::nullopt;
  }

  Array read(const Box& box) const override {
    const std::size_t rank = points_.size();
    Box whole{Shape(stored_->shape().size()), stored_->shape()};
    std::copy_n(box.first.begin(), rank, whole.first.begin());
    std::copy_n(box.counts.begin(), rank, whole.counts.begin());
    const Array numbers = stored_->read(whole);
    const bool is_complex = element_ == Element::complex;
    std::vector<std::size_t> places;
    for (const Shape& entry :
         positions_in({box.counts.begin() + std::ssize(points_), box.counts.end()})) {
      std::int64_t place = 0;
      for (std::size_t k = 0; k < entry.size(); ++k) {
        const std::int64_t at = box.first[rank + k] + entry[k];
        place = is_spatial_ ? 3 * place + tensor_[k] - 1 - at : tensor_[k] * place + at;
      }
      places.push_back(is_complex ? 2 * place : place);
    }
    Array values = Array::zeros(box.counts, numbers.precision(), element_);
    const std::size_t components = has_components_ ? whole.counts.back() : 1;
    for (std::size_t i = 0; i < values.size(); ++i) {
      const std::size_t at = i / places.size() * components + places[i % places.size()];
      values.set(i, {numbers[at], is_complex ? numbers[at + 1] : 0});
    }
    return values;
  }

 private:
  std::shared_ptr<const Variable> stored_;
  /// The axes of time and space.
  Shape points_;
  Shape tensor_;
  Element element_;
  bool is_spatial_ = false;
  bool has_components_ = false;
};

}  // namespace

std::unique_ptr<Variable> as_saved_field(std::shared_ptr<const Variable> stored,
                                         const std::string& dataset, const std::string& manifest) {
  try {
    const nlohmann::json json = nlohmann::json::parse(manifest);
    for (const nlohmann::json& entry : json.at("fields")) {
      const auto array = entry.at("array").get<std::string>();
      if (array == dataset || '/' + array == dataset)
        return std::make_unique<SavedVtkField>(std::move(stored), entry);
    }
    return nullptr;
  } catch (const nlohmann::json::exception&) {
    reject("Pinion's list of its fields is damaged; FILE:{} reads the array as stored", dataset);
  }
}

}  // namespace pinion::io
