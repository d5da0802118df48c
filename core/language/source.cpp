#include "core/language/source.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace pinion::language {
namespace {

bool starts_character(char byte) { return (byte & 0xC0) != 0x80; }

std::size_t line_start(const Position& where) {
  return where.offset == 0 ? 0 : where.source->text.rfind('\n', where.offset - 1) + 1;
}

std::size_t characters_between(const std::string& text, std::size_t first, std::size_t last) {
  return std::ranges::count_if(std::string_view(text).substr(first, last - first),
                               starts_character);
}

}  // namespace

std::string Position::to_string() const {
  return fmt::format("{}:{}:{}", source->path, line,
                     characters_between(source->text, line_start(*this), offset) + 1);
}

std::string annotate(const Position& where, std::string_view message) {
  constexpr std::size_t max_context = 120;
  const std::string& text = where.source->text;
  std::size_t first =
      std::max(line_start(where), where.offset - std::min(where.offset, max_context));
  std::size_t last =
      std::min({text.find('\n', where.offset), where.offset + max_context, text.size()});
  while (first < where.offset && !starts_character(text[first])) ++first;
  while (last < text.size() && !starts_character(text[last])) ++last;

  std::string shown = text.substr(first, last - first);
  std::ranges::replace_if(
      shown, [](unsigned char c) { return c < ' '; }, ' ');
  return fmt::format("{}: {}\n    {}\n    {:>{}}", where.to_string(), message, shown, '^',
                     characters_between(text, first, where.offset) + 1);
}

ModelError::ModelError(const Position& where, std::string_view message)
    : InputError(annotate(where, message)) {}

ModelError::ModelError(const ModelError& inner, const Position& call, std::string_view function)
    : InputError(inner), calls_(inner.calls_ + 1) {
  constexpr int max_calls_shown = 8;
  if (calls_ > max_calls_shown) return;
  InputError::operator=(InputError(
      fmt::format("{}\n  in {}, called at {}", inner.what(), function, call.to_string())));
}

}  // namespace pinion::language
