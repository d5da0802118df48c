#include "core/language/formatting.hpp"

#include <cmath>

#include "core/support/messages.hpp"

namespace pinion::language {
namespace {

std::string number_text(const Value& value) {
  const double number = *value.number();
  if (value.kind() == Value::Kind::boolean) return number != 0 ? "True" : "False";
  if (value.kind() == Value::Kind::integer) return fmt::format("{:.0f}", number + 0.0);
  const std::string text = fmt::to_string(number);
  return text.find_first_of(".en") == std::string::npos ? text + ".0" : text;
}

std::string plain_text(const Value& given, bool quotes) {
  const Value value = at_build_time(given);
  if (value.number() != nullptr) return number_text(value);
  if (value.complex() != nullptr) return "(" + value.literal() + ")";
  if (value.text() != nullptr) return quotes ? "'" + *value.text() + "'" : *value.text();
  if (value.container() == nullptr || value.is(ContainerKind::module)) return value.describe();
  const Container& container = *value.container();
  std::vector<std::string> items;
  for (const Value& item : container.items)
    items.push_back(
        (container.keys.empty() ? "" : plain_text(container.keys[items.size()], true) + ": ") +
        plain_text(item, true));
  const std::string all = fmt::to_string(fmt::join(items, ", "));
  if (value.is(ContainerKind::tuple)) return "(" + all + (items.size() == 1 ? ",)" : ")");
  return value.is(ContainerKind::dict) ? "{" + all + "}" : "[" + all + "]";
}

/// Python's formats are fmt's, but for the type "%".
std::string with_format(const Value& value, std::string spec) {
  if (value.number() == nullptr) return fmt::format(fmt::runtime("{" + spec + "}"), to_text(value));
  if (spec.back() == '%')
    return with_format(Value::real(100 * *value.number()), spec.replace(spec.size() - 1, 1, "f")) +
           "%";
  const bool is_whole = value.kind() != Value::Kind::real &&
                        std::string_view("eEfFgG").find(spec.back()) == std::string::npos;
  if (is_whole) return fmt::format(fmt::runtime("{" + spec + "}"), to_integer(value));
  return fmt::format(fmt::runtime("{" + spec + "}"), *value.number());
}

}  // namespace

std::string format_value(const Value& value, std::string_view spec) {
  constexpr std::size_t max_digits = 4;
  const bool has_conversion = spec.starts_with("!r") || spec.starts_with("!s");
  const Value shown = has_conversion ? plain_text(value, spec[1] == 'r') : at_build_time(value);
  if (has_conversion) spec.remove_prefix(2);
  if (spec.empty() || spec == ":") return plain_text(shown, false);
  if (shown.number() == nullptr && shown.text() == nullptr)
    reject("a format needs a number or a string that is known at build time, but got {}",
           shown.describe());
  for (std::size_t first = 0; first < spec.size(); ++first) {
    if (std::min(spec.find_first_not_of("0123456789", first), spec.size()) > first + max_digits)
      reject("the format '{}' asks for too much text", spec);
  }
  try {
    return with_format(shown, std::string(spec));
  } catch (const fmt::format_error&) {
    reject("Pinion has no format '{}' for {}", spec, shown.describe());
  }
}

}  // namespace pinion::language
