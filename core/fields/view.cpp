#include <pinion/view.hpp>

#include "core/fields/encoding.hpp"
#include "core/support/messages.hpp"

namespace pinion {
namespace {

void expect_real_at(const ConstView& view, std::size_t position) {
  if (view.type().element == Element::complex)
    reject("a {} has no real elements; use values<std::complex<T>>()", to_string(view.type()));
  if (position >= view.size())
    reject("a {} has no element {}; use 0 to {}", to_string(view.type()), position,
           view.size() - 1);
}

}  // namespace

ConstView::ConstView(FieldType type, Encoding encoding, const std::byte* data)
    : type_(std::move(type)),
      encoding_(encoding),
      size_(type_.points() * type_.components()),
      data_(data) {
  if (encoding == Encoding::automatic) reject("a view needs a definite encoding");
}

std::span<const std::byte> ConstView::bytes() const {
  return {data_, encoded_bytes(type_, encoding_)};
}

void ConstView::expect(std::size_t element_bytes, bool is_complex) const {
  const bool holds_complex = type_.element == Element::complex;
  if (element_bytes * size_ == bytes().size() && is_complex == holds_complex) return;
  const std::string real = encoding_ == Encoding::f32 ? "float" : "double";
  reject(
      "this view of a {} holds {} values", to_string(type_),
      is_bytes(encoding_) ? "std::uint8_t" : (holds_complex ? "std::complex<" + real + ">" : real));
}

double ConstView::operator[](std::size_t position) const {
  expect_real_at(*this, position);
  double value = 0;
  with_decoder<double>(*this, [&](const auto& decode) { value = decode(position); });
  return value;
}

Array ConstView::to_array() const {
  Array array =
      Array::zeros(type_.array_shape(),
                   encoding_ == Encoding::f64 ? Precision::f64 : Precision::f32, type_.element);
  if (!is_bytes(encoding_)) {
    std::ranges::copy(bytes(), array.bytes().begin());
    return array;
  }
  const std::span<float> reals = view_of(array, type_).values<float>();
  with_decoder<float>(*this, [&](const auto& decode) {
    for (std::size_t i = 0; i < size_; ++i) reals[i] = decode(i);
  });
  return array;
}

void View::set(std::size_t position, double value) const {
  expect_real_at(*this, position);
  with_encoder(*this, [&](const auto& encode) { encode(position, value); });
}

void View::assign(const Array& array) const {
  expect_array("the view", type(), array);
  const std::size_t parts = parts_of(type().element);
  if (encoding() == encoding_of(array.precision()) && array.bytes().size() == bytes().size() &&
      type().element != Element::color) {
    std::ranges::copy(array.bytes(), bytes().begin());
    return;
  }
  const std::vector<double> reals =
      (parts == 2 && !array.is_complex() ? array.to_complex() : array).to_vector();
  with_encoder(*this, [&](const auto& encode) {
    for (std::size_t i = 0; i < reals.size(); ++i) encode(i, reals[i]);
  });
}

void expect_array(const std::string& subject, const FieldType& type, const Array& array) {
  if (array.shape() != type.array_shape()) {
    reject("{} is a {} and takes an array of shape {}, but got {}", subject, to_string(type),
           to_string(type.array_shape()), to_string(array.shape()));
  }
  if (array.is_complex() && type.element != Element::complex)
    reject("{} is a {} and takes real numbers, but got complex ones", subject, to_string(type));
}

ConstView view_of(const Array& array, const FieldType& type) {
  return {type, encoding_of(array.precision()), array.bytes().data()};
}

View view_of(Array& array, const FieldType& type) {
  return {type, encoding_of(array.precision()), array.bytes().data()};
}

}  // namespace pinion
