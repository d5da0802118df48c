#include "core/language/solver_helpers.hpp"

#include "core/circuit/building.hpp"
#include "core/numpy/axes.hpp"

namespace pinion::language {
namespace {

/// Describes one end of a border by the name of its rule, or by how much less than the last cell
/// the first one outside is, as a fraction of the last cell and with 0 for the rule's value.
Value describe_end(const Border& border, const Field& x, std::size_t axis, bool is_low) {
  const auto [low, high] = border.on_axis(axis, x.shape().size());
  switch ((is_low ? low : high).kind) {
    case Border::zero: return 1.0;
    case Border::cyclic: return std::string("cyclic");
    case Border::dirichlet: return std::string("dirichlet");
    case Border::clamp:
    case Border::reflect:
    case Border::neumann: return std::string("neumann");
    case Border::robin: break;
    default:
      reject(
          R"(this solver needs a border that holds at the face or outside it; for "mirror", use neumann(0))");
  }
  const auto [a, b] = border.robin_factors(axis, x.shape().size(), is_low);
  Field fraction = np::beside(x, a) / (np::beside(x, a) / 2 + b);
  if (fraction.shape().empty()) return at_build_time(fraction);
  Shape face = x.shape();
  face.erase(face.begin() + static_cast<std::ptrdiff_t>(axis));
  if (fraction.shape().size() > face.size())
    fraction = np::squeeze(fraction, static_cast<int>(axis));
  return np::broadcast_to(fraction, face);
}

}  // namespace

std::map<std::string, Value> solver_helpers(Circuit& circuit) {
  const std::map<std::string, std::function<Value(const Value::List&)>> helpers{
      {"is_string",
       [](const Value::List& given) { return Value::truth(given.at(0).text() != nullptr); }},
      {"is_list",
       [](const Value::List& given) { return Value::truth(given.at(0).list() != nullptr); }},
      {"is_number",
       [](const Value::List& given) { return Value::truth(given.at(0).number() != nullptr); }},
      {"as_number", [](const Value::List& given) { return Value::real(to_number(given.at(0))); }},
      {"border_ends", [&circuit](const Value::List& given) {
         const Border border = to_border(given.at(0), false);
         const Field x = to_field(given.at(1), circuit);
         const auto axis = static_cast<std::size_t>(to_integer(given.at(2)));
         return Value::List{describe_end(border, x, axis, true),
                            describe_end(border, x, axis, false)};
       }}};
  std::map<std::string, Value> names;
  for (const auto& [name, helper] : helpers)
    names[name] = Function{
        name,
        [helper = helper](const Arguments& arguments) { return helper(arguments.positional); },
        false};
  return names;
}

}  // namespace pinion::language
