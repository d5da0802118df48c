#include "core/fields/stored_plane.hpp"

#include <cstring>

#include "core/fields/planes.hpp"
#include "core/support/messages.hpp"

namespace pinion {
namespace {

class HostPlane final : public detail::StoredPlane {
 public:
  HostPlane(Shape shape, Precision precision, std::shared_ptr<const std::byte> data)
      : StoredPlane(std::move(shape), precision), data_(std::move(data)) {}

  const std::byte* on_host() const override { return data_.get(); }
  void read(std::byte* into) const override {
    std::memcpy(into, data_.get(), encoded_bytes({shape()}, encoding_of(precision())));
  }

 private:
  std::shared_ptr<const std::byte> data_;
};

/// Whether a view has the same bytes as its field's only plane.
bool is_one_plane(const ConstView& view, Precision precision) {
  return view.type() == FieldType{view.type().shape} && view.encoding() == encoding_of(precision);
}

}  // namespace

Array detail::StoredPlane::to_array(Precision precision) const {
  Array own = Array::zeros(shape_, precision_);
  read(own.bytes().data());
  if (precision == precision_) return own;
  return std::move(split_planes(own, {shape_}, precision)[0]);
}

std::shared_ptr<const detail::StoredPlane> detail::store_on_host(Array plane) {
  const auto owner = std::make_shared<const Array>(std::move(plane));
  return std::make_shared<HostPlane>(
      owner->shape(), owner->precision(),
      std::shared_ptr<const std::byte>(owner, owner->bytes().data()));
}

StoredArray::StoredArray(const ConstView& values, const std::shared_ptr<const void>& owner)
    : type_(values.type()) {
  const Precision precision = values.encoding() == Encoding::f64 ? Precision::f64 : Precision::f32;
  if (is_one_plane(values, precision)) {
    planes_.push_back(std::make_shared<HostPlane>(
        type_.shape, precision, std::shared_ptr<const std::byte>(owner, values.bytes().data())));
    return;
  }
  for (Array& plane : split_planes(values, precision))
    planes_.push_back(detail::store_on_host(std::move(plane)));
}

Precision StoredArray::precision() const { return planes_[0]->precision(); }

bool StoredArray::is_on_device() const { return planes_[0]->on_host() == nullptr; }

std::int64_t StoredArray::device_bytes() const {
  std::int64_t bytes = 0;
  for (const auto& plane : planes_) bytes += plane->device_bytes();
  return bytes;
}

void StoredArray::read(const View& into) const {
  if (into.type() != type_)
    reject("a stored {} cannot be read as a {}", to_string(type_), to_string(into.type()));
  if (is_one_plane(into, precision())) return planes_[0]->read(into.bytes().data());
  std::vector<Array> planes;
  planes.reserve(planes_.size());
  for (const auto& plane : planes_) planes.push_back(plane->to_array(precision()));
  join_planes(planes, into);
}

}  // namespace pinion
