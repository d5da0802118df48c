#include "opencl/generator/code.hpp"

#include <algorithm>

#include "core/support/messages.hpp"

namespace pinion::opencl {

void Code::append(const std::string& line) {
  if (!line.empty()) text_.append(2 * (scopes_.size() - 1), ' ');
  text_ += line + '\n';
}

void Code::open(const std::string& head) {
  append(head.empty() ? "{" : head + " {");
  scopes_.emplace_back();
}

void Code::close() {
  scopes_.pop_back();
  append("}");
}

void Code::otherwise() {
  scopes_.pop_back();
  open("} else");
}

std::string Code::let(const std::string& type, const std::string& hint,
                      const std::string& expression) {
  const std::string key = type + expression;
  for (const auto& scope : scopes_) {
    if (const auto known = scope.find(key); known != scope.end()) return known->second;
  }
  // Compilers follow both arms of a const variable's `?:` into their own initialisers, which takes
  // exponential time for a chain of them.
  const bool is_choice = expression.find(" ? ") != std::string::npos;
  const std::string constant = type.ends_with('*') ? type + " const" : "const " + type;
  return scopes_.back()[key] = variable(is_choice ? type : constant, hint, expression);
}

std::string Code::variable(const std::string& type, const std::string& hint,
                           const std::string& initial) {
  std::string name = fresh_name(hint);
  line("{} {} = {};", type, name, initial);
  return name;
}

std::string Code::fresh_name(const std::string& hint) {
  const std::string stem = to_identifier(hint);
  return fmt::format("{}_{}", stem, uses_of_name_[stem]++);
}

std::string to_identifier(const std::string& name) {
  constexpr std::size_t longest = 40;
  const auto is_letter = [](char c) { return c >= 'a' && c <= 'z'; };
  std::string plain = lowercase(name.substr(0, longest));
  std::ranges::replace_if(
      plain, [&](char c) { return !is_letter(c) && (c < '0' || c > '9'); }, '_');
  return !plain.empty() && is_letter(plain[0]) ? plain : "t" + plain;
}

std::string plus(const std::string& base, std::int64_t offset) {
  if (base.empty()) return fmt::to_string(offset);
  return offset == 0 ? base
                     : fmt::format("{} {} {}", base, offset < 0 ? '-' : '+', std::abs(offset));
}

}  // namespace pinion::opencl
