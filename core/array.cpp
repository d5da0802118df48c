#include <algorithm>
#include <pinion/array.hpp>

#include "core/support/messages.hpp"

namespace pinion {

Array::Array(double value) : values_(std::vector<double>{value}) {}

Array::Array(Shape shape, std::vector<double> values)
    : shape_(std::move(shape)), values_(std::move(values)) {
  check_size();
}

Array Array::from_floats(Shape shape, std::vector<float> values) {
  Array array;
  array.shape_ = std::move(shape);
  array.values_ = std::move(values);
  array.check_size();
  return array;
}

Array Array::zeros(Shape shape, Precision precision) {
  const auto count = static_cast<std::size_t>(std::max<std::int64_t>(element_count(shape), 0));
  if (precision == Precision::f32) return from_floats(std::move(shape), std::vector<float>(count));
  return {std::move(shape), std::vector<double>(count)};
}

void Array::check_size() const {
  const bool negative = std::ranges::any_of(shape_, [](std::int64_t n) { return n < 0; });
  if (negative || static_cast<std::size_t>(element_count(shape_)) != size()) {
    reject("an array of shape {} cannot hold {} values", to_string(shape_), size());
  }
}

std::size_t Array::size() const {
  return std::visit([](const auto& values) { return values.size(); }, values_);
}

double Array::operator[](std::size_t position) const {
  return std::visit([&](const auto& values) -> double { return values.at(position); }, values_);
}

void Array::set(std::size_t position, double value) {
  std::visit([&]<class T>(std::vector<T>& values) { values.at(position) = static_cast<T>(value); },
             values_);
}

double Array::scalar() const {
  if (size() != 1) reject("scalar() needs one element, but the shape is {}", to_string(shape_));
  return (*this)[0];
}

std::vector<double> Array::to_vector() const {
  return std::visit([](const auto& all) { return std::vector<double>(all.begin(), all.end()); },
                    values_);
}

std::span<const std::byte> Array::bytes() const {
  return std::visit([](const auto& values) { return std::as_bytes(std::span(values)); }, values_);
}

std::span<std::byte> Array::bytes() {
  return std::visit([](auto& all) { return std::as_writable_bytes(std::span(all)); }, values_);
}

bool Array::operator==(const Array& other) const {
  return shape_ == other.shape_ && precision() == other.precision() &&
         std::ranges::equal(bytes(), other.bytes());
}

}  // namespace pinion
