// The planes of a `StoredArray`. The device layer adds the kind that lies in a device's buffer.
#pragma once

#include <pinion/stored_array.hpp>

namespace pinion::detail {

class StoredPlane {
 public:
  StoredPlane(Shape shape, Precision precision) : shape_(std::move(shape)), precision_(precision) {}
  virtual ~StoredPlane() = default;

  const Shape& shape() const { return shape_; }
  Precision precision() const { return precision_; }
  /// Returns the numbers in C order if they are in the host's memory, and else null.
  virtual const std::byte* on_host() const { return nullptr; }
  virtual std::int64_t device_bytes() const { return 0; }
  /// Copies the numbers to the host, in C order.
  virtual void read(std::byte* into) const = 0;
  Array to_array(Precision precision) const;

 private:
  Shape shape_;
  Precision precision_;
};

std::shared_ptr<const StoredPlane> store_on_host(Array plane);

}  // namespace pinion::detail
