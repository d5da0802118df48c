#include "core/io/variables/packing.hpp"

#include <algorithm>
#include <cmath>

#include "core/fields/encoding.hpp"
#include "core/io/tables/cells.hpp"
#include "core/support/messages.hpp"

namespace pinion::io {
namespace {

/// Returns no numbers if the attribute is absent, or is text that is no number.
Attribute numbers_of(const FileArray& array, const std::string& name) {
  Attribute found = array.attribute(name).value_or(Attribute{});
  if (const std::optional<Number> number = parse_number(found.text))
    found.numbers = {number->value.real()};
  return found;
}

/// Returns what NetCDF puts in unwritten cells. For bytes it is an ordinary value too.
std::vector<double> default_fill(StoredType type) {
  if (type.kind == StoredType::real) return {0x1.ep122};
  if (!type.is_integer() || type.bytes == 1) return {};
  const double count = std::ldexp(1, static_cast<int>(8 * type.bytes));
  return {type.kind == StoredType::unsigned_integer ? count - 1 : 1 - count / 2};
}

}  // namespace

Packing::Packing(const FileArray& array) : type_(array.type()) {
  using enum FileArray::Convention;
  const FileArray::Convention convention = array.convention();
  missing_ = numbers_of(array, "_FillValue").numbers;
  if (missing_.empty() && convention == netcdf) missing_ = default_fill(type_);
  for (const double marker : numbers_of(array, "missing_value").numbers) missing_.push_back(marker);

  if (type_.is_integer() && array.attribute("_Unsigned")) {
    const bool is_unsigned = lowercase(array.text("_Unsigned")) == "true";
    changes_sign_ = is_unsigned != (type_.kind == StoredType::unsigned_integer);
    type_.kind = is_unsigned ? StoredType::unsigned_integer : StoredType::signed_integer;
  }
  for (double& marker : missing_) marker = as_declared(marker);
  // A NaN needs no replacing, and is the usual fill value of real numbers.
  std::erase_if(missing_, [](double marker) { return std::isnan(marker); });
  // Outside NetCDF, a `scale_factor` of real numbers is as likely to be a quantity of physics.
  if (convention != none || type_.is_integer()) read_scale(array);
  read_bounds(array);
  has_effect_ = has_effect_ || changes_sign_ || is_scaled_ || !missing_.empty();
}

void Packing::read_scale(const FileArray& array) {
  scales_in_f32_ = type_.bytes <= (type_.is_integer() ? 2 : 4);
  for (const auto& [name, member] :
       {std::pair("scale_factor", &scale_), std::pair("add_offset", &offset_)}) {
    if (!array.attribute(name)) continue;
    const Attribute given = numbers_of(array, name);
    if (given.numbers.size() != 1) reject("its {} is not one number", name);
    *member = given.numbers[0];
    scales_in_f32_ = scales_in_f32_ && given.type == StoredType{StoredType::real, 4};
  }
  is_scaled_ = scale_ != 1 || offset_ != 0;
}

void Packing::read_bounds(const FileArray& array) {
  const auto read = [&](const char* name, std::size_t count, std::size_t index,
                        double Bounds::*end) {
    const Attribute given = numbers_of(array, name);
    if (given.numbers.size() != count) return;
    has_effect_ = true;
    // Older files give the bounds of packed integers as values, and then as real numbers.
    if (is_scaled_ && type_.is_integer() && given.type.kind == StoredType::real) {
      valid_values_.*end = given.numbers[index];
    } else {
      valid_numbers_.*end = as_declared(given.numbers[index]);
    }
  };
  read("valid_min", 1, 0, &Bounds::low);
  read("valid_max", 1, 0, &Bounds::high);
  read("valid_range", 2, 0, &Bounds::low);
  read("valid_range", 2, 1, &Bounds::high);
  // Packing rounds a value at a bound to either side of it.
  valid_values_ = {valid_values_.low - std::abs(scale_) / 2,
                   valid_values_.high + std::abs(scale_) / 2};
}

double Packing::as_declared(double number) const {
  if (type_ == StoredType{StoredType::real, 4}) return static_cast<float>(number);
  if (!changes_sign_) return number;
  const double count = std::ldexp(1, static_cast<int>(8 * type_.bytes));
  if (type_.kind == StoredType::unsigned_integer) return number < 0 ? number + count : number;
  return number >= count / 2 ? number - count : number;
}

double Packing::scaled(double number) const {
  if (!is_scaled_) return number;
  if (!scales_in_f32_) return number * scale_ + offset_;
  return static_cast<float>(number) * static_cast<float>(scale_) + static_cast<float>(offset_);
}

template <class Real>
void Packing::unpack(std::span<Real> numbers) const {
  for (Real& element : numbers) {
    const double number = as_declared(element);
    const double value = scaled(number);
    const bool is_missing = std::ranges::count(missing_, number) > 0 ||
                            valid_numbers_.excludes(number) || valid_values_.excludes(value);
    element = static_cast<Real>(is_missing ? std::nan("") : value);
  }
}

void Packing::unpack(Array& numbers) const {
  if (!has_effect_ || numbers.is_complex()) return;
  const View all = view_of(numbers, {numbers.shape()});
  numbers.precision() == Precision::f32 ? unpack(all.values<float>())
                                        : unpack(all.values<double>());
}

}  // namespace pinion::io
