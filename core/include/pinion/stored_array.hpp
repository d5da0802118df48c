#pragma once

#include <memory>
#include <pinion/view.hpp>
#include <vector>

namespace pinion {

namespace detail {
class StoredPlane;
using StoredPlanes = std::vector<std::shared_ptr<const StoredPlane>>;
}  // namespace detail

/// The values of a field, left where they lie: on a device, or in the caller's memory. They never
/// change, copies share them, and they may outlive their simulation. `Request::keeps` makes one,
/// and `Request::copies` takes one.
class StoredArray {
 public:
  /// Refers to the memory of a view, which `owner` must keep alive and unchanged. Only a real
  /// scalar field in f32 or f64 needs no copy. Any thread may release the owner.
  StoredArray(const ConstView& values, const std::shared_ptr<const void>& owner);
  StoredArray(FieldType type, detail::StoredPlanes planes)
      : type_(std::move(type)), planes_(std::move(planes)) {}

  const FieldType& type() const { return type_; }
  Precision precision() const;
  bool is_on_device() const;
  /// Returns the memory that the values take on a device, where they keep their storage format.
  std::int64_t device_bytes() const;
  const detail::StoredPlanes& planes() const { return planes_; }

  /// Copies the values into a view of the same type. Any thread may call it.
  void read(const View& into) const;

 private:
  FieldType type_;
  detail::StoredPlanes planes_;
};

}  // namespace pinion
