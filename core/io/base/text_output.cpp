#include "core/io/base/text_output.hpp"

#include <fmt/format.h>

#include "core/support/arithmetic.hpp"

namespace pinion::io {
namespace {

template <class Real>
std::string to_csv_of(const ConstView& values, std::size_t columns) {
  const auto* reals = reinterpret_cast<const Real*>(values.bytes().data());
  std::string text;
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (i > 0) text += i % columns == 0 ? '\n' : ',';
    if (values.type().element == Element::complex) {
      fmt::format_to(std::back_inserter(text), "{}{:+}j", reals[2 * i], reals[2 * i + 1]);
    } else {
      fmt::format_to(std::back_inserter(text), "{}", reals[i]);
    }
  }
  return text;
}

}  // namespace

std::string to_csv(const ConstView& values, std::size_t columns) {
  return (values.encoding() == Encoding::f32 ? to_csv_of<float> : to_csv_of<double>)(values,
                                                                                     columns);
}

std::string csv_names(const std::string& name, const Shape& shape) {
  std::string text;
  Shape position(shape.size());
  do {
    text += (text.empty() ? "" : ",") + name;
    for (std::int64_t index : position) text += fmt::format("[{}]", index);
  } while (next_position(position, shape));
  return text;
}

}  // namespace pinion::io
