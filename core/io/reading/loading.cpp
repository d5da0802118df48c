#include "core/io/reading/loading.hpp"

#include <mutex>

#include "core/io/base/input_checks.hpp"
#include "core/io/reading/opening.hpp"
#include "core/io/variables/chunks.hpp"
#include "core/io/variables/memory_variable.hpp"
#include "core/support/arithmetic.hpp"
#include "core/support/messages.hpp"

namespace pinion::io {
namespace {

/// A table is saved with a row for each position of the first axis, and NumPy users flatten all
/// axes but the last.
bool could_be_table_of(const Shape& table, const Shape& wanted) {
  if (element_count(table) != element_count(wanted)) return false;
  return squeezed(table) == squeezed(wanted) ||
         (wanted.size() > 2 && (table[0] == wanted[0] || table[1] == wanted.back()));
}

bool is_grey(const Array& colors) {
  for (std::size_t i = 0; i < colors.size(); i += 3) {
    if (colors[i] != colors[i + 1] || colors[i] != colors[i + 2]) return false;
  }
  return true;
}

/// Returns a box of an array as one of another shape, which differs only in axes of length 1.
Box reshaped(const Box& box, const Shape& from, const Shape& to) {
  Box other = Box::whole(to);
  for (std::size_t axis = 0, source = 0; axis < to.size(); ++axis) {
    if (to[axis] == 1) continue;
    while (from[source] == 1) ++source;
    other.first[axis] = box.first[source];
    other.counts[axis] = box.counts[source++];
  }
  return other;
}

/// Returns nothing if the values are few, or need more than reading to fit the field.
std::optional<detail::LargeArray> left_in_file(const std::shared_ptr<const Variable>& variable,
                                               const FieldType* type) {
  const Shape stored = variable->shape();
  const double count = claimed_count(stored);
  if (count * sizeof(double) < large_bytes || count > 0x1p48 ||
      variable->origin() > Origin::bytes ||
      (type != nullptr &&
       (type->element == Element::color || !fits_without_extra_axes(stored, *type))))
    return std::nullopt;
  const bool is_complex = variable->read(Box::cell(Shape(stored.size()))).is_complex();
  if (is_complex && type != nullptr && type->element != Element::complex) return std::nullopt;
  const Shape shape = type != nullptr ? type->array_shape() : stored;
  return detail::LargeArray{
      shape, is_complex, [=, mutex = std::make_shared<std::mutex>()](const Box& box) {
        const std::scoped_lock lock(*mutex);
        return with_shape(variable->read(reshaped(box, shape, stored)), box.counts);
      }};
}

}  // namespace

Loaded load(const Source& source, const FieldType* type, LargeArrays large) {
  const std::shared_ptr<Variable> variable = open_variable(source, {type});
  if (large == LargeArrays::left_in_file) {
    if (auto array = left_in_file(variable, type)) return {.large = std::move(array)};
  }
  const Shape shape = variable->shape();
  const double count = claimed_count(shape);
  check_memory_for(count * sizeof(float));
  // Only the values show whether they fit, but many more than the field has are not worth reading.
  constexpr double many = 1 << 24;
  if (type != nullptr && count > many && count > 3 * claimed_count(type->array_shape())) {
    reject("it has the shape {}, but a {} takes {}; FILE:NAME[0] picks a time or a window",
           to_string(shape), to_string(*type), to_string(type->array_shape()));
  }
  const Origin origin = variable->origin();
  return {std::move(*variable).read_all(), origin};
}

bool fits_without_extra_axes(const Shape& shape, const FieldType& type) {
  const Shape wanted = type.array_shape();
  return shape == wanted || (shape.size() > wanted.size() && squeezed(shape) == squeezed(wanted));
}

Array plain(Loaded loaded) {
  if (loaded.origin != Origin::table) return std::move(loaded.values);
  Shape shape = squeezed(loaded.values.shape());
  return with_shape(std::move(loaded.values), std::move(shape));
}

Array fitted(Loaded loaded, const FieldType& type) {
  Array& values = loaded.values;
  const Shape wanted = type.array_shape();
  if (loaded.origin == Origin::table && could_be_table_of(values.shape(), wanted))
    return with_shape(std::move(values), wanted);
  if (loaded.origin <= Origin::bytes && fits_without_extra_axes(values.shape(), type))
    values = with_shape(std::move(values), wanted);
  if (loaded.origin == Origin::color_image && values.shape() == joined(wanted, {3}) &&
      is_grey(values))
    return luminance_of(values);
  if (loaded.origin == Origin::grey_image && wanted == joined(values.shape(), {3})) {
    std::vector<double> colors(3 * values.size());
    for (std::size_t i = 0; i < colors.size(); ++i) colors[i] = values[i / 3];
    return {wanted, std::move(colors)};
  }
  if (loaded.origin == Origin::bytes && type.element == Element::color) {
    for (std::size_t i = 0; i < values.size(); ++i) values.set(i, values[i] / 255);
  }
  return plain(std::move(loaded));
}

Array luminance_of(const Array& colors) {
  std::vector<double> levels = colors.to_vector();
  // The sum uses differences from green, so that a grey keeps exactly its value.
  for (std::size_t i = 0; i < levels.size() / 3; ++i) {
    const double green = levels[3 * i + 1];
    levels[i] = green + 0.2126 * (levels[3 * i] - green) + 0.0722 * (levels[3 * i + 2] - green);
  }
  levels.resize(levels.size() / 3);
  return {{colors.shape().begin(), colors.shape().end() - 1}, std::move(levels)};
}

}  // namespace pinion::io
