#include <algorithm>
#include <pinion/array.hpp>

#include "core/support/arithmetic.hpp"
#include "core/support/messages.hpp"

namespace pinion {

Array::Array(double value) : reals_(std::vector<double>{value}) {}

Array::Array(Shape shape, std::vector<double> values)
    : shape_(std::move(shape)), reals_(std::move(values)) {
  check_size();
}

Array Array::from_floats(Shape shape, std::vector<float> values) {
  Array array;
  array.shape_ = std::move(shape);
  array.reals_ = std::move(values);
  array.check_size();
  return array;
}

Array Array::from_complex(Shape shape, const std::vector<std::complex<double>>& values) {
  const auto* reals = reinterpret_cast<const double*>(values.data());
  Array array;
  array.shape_ = std::move(shape);
  array.reals_ = std::vector<double>(reals, reals + 2 * values.size());
  array.is_complex_ = true;
  array.check_size();
  return array;
}

Array Array::zeros(Shape shape, Precision precision, Element element) {
  Array array;
  array.is_complex_ = element == Element::complex;
  const auto count = static_cast<std::size_t>(std::max<std::int64_t>(element_count(shape), 0));
  if (precision == Precision::f32) array.reals_ = std::vector<float>();
  std::visit([&](auto& reals) { reals.assign(array.is_complex_ ? 2 * count : count, 0); },
             array.reals_);
  array.shape_ = std::move(shape);
  array.check_size();
  return array;
}

void Array::check_size() const {
  const bool negative = std::ranges::any_of(shape_, [](std::int64_t n) { return n < 0; });
  if (negative || static_cast<std::size_t>(element_count(shape_)) != size()) {
    reject("an array of shape {} cannot hold {} values", to_string(shape_), size());
  }
}

void Array::expect(std::size_t element_bytes, bool is_complex) const {
  const std::size_t own_bytes = size_of(precision()) * (is_complex_ ? 2 : 1);
  if (is_complex == is_complex_ && element_bytes == own_bytes) return;
  reject("this array holds {}{} values", is_complex_ ? "complex " : "", to_string(precision()));
}

std::size_t Array::size() const {
  return std::visit([](const auto& reals) { return reals.size(); }, reals_) / (is_complex_ ? 2 : 1);
}

double Array::real_at(std::size_t position) const {
  return std::visit([&](const auto& reals) -> double { return reals.at(position); }, reals_);
}

double Array::operator[](std::size_t position) const {
  if (is_complex_) reject("this array is complex; read its elements with complex_at");
  return real_at(position);
}

std::complex<double> Array::complex_at(std::size_t position) const {
  if (!is_complex_) return real_at(position);
  return {real_at(2 * position), real_at(2 * position + 1)};
}

void Array::set(std::size_t position, std::complex<double> value) {
  if (!is_complex_ && value.imag() != 0) reject("a real array cannot hold a complex number");
  std::visit(
      [&]<class T>(std::vector<T>& reals) {
        reals.at(is_complex_ ? 2 * position : position) = static_cast<T>(value.real());
        if (is_complex_) reals.at(2 * position + 1) = static_cast<T>(value.imag());
      },
      reals_);
}

double Array::scalar() const {
  if (size() != 1) reject("scalar() needs one element, but the shape is {}", to_string(shape_));
  return (*this)[0];
}

std::vector<double> Array::to_vector() const {
  return std::visit([](const auto& all) { return std::vector<double>(all.begin(), all.end()); },
                    reals_);
}

Array Array::to_complex() const {
  Array array = zeros(shape_, precision(), Element::complex);
  for (std::size_t i = 0; i < size(); ++i) array.set(i, complex_at(i));
  return array;
}

std::span<const std::byte> Array::bytes() const {
  return std::visit([](const auto& reals) { return std::as_bytes(std::span(reals)); }, reals_);
}

std::span<std::byte> Array::bytes() {
  return std::visit([](auto& all) { return std::as_writable_bytes(std::span(all)); }, reals_);
}

bool Array::operator==(const Array& other) const {
  return shape_ == other.shape_ && precision() == other.precision() &&
         is_complex_ == other.is_complex_ && std::ranges::equal(bytes(), other.bytes());
}

}  // namespace pinion
