// Helpers for error messages that say what was given and what would work.
#pragma once

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cstdint>
#include <optional>
#include <pinion/error.hpp>
#include <string>
#include <string_view>
#include <vector>

namespace pinion {

/// Throws an InputError with a formatted message.
template <class... Arguments>
[[noreturn]] void reject(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
  throw InputError(fmt::format(format, std::forward<Arguments>(arguments)...));
}

/// Runs `work`, and puts "context: " before the message of an InputError from it.
template <class Work>
auto with_context(std::string_view context, const Work& work) {
  try {
    return work();
  } catch (const InputError& error) {
    reject("{}: {}", context, error.what());
  }
}

/// Returns the choice of which `word` looks like a misspelling, if there is one.
std::optional<std::string> nearest(std::string_view word, const std::vector<std::string>& choices);

/// Returns "; did you mean 'x'?" for a likely misspelling. Otherwise it lists the choices if they
/// are few, or returns an empty string.
std::string suggestion(std::string_view word, const std::vector<std::string>& choices);

/// Formats a count with its noun, such as "1 axis" or "2 axes". The plural defaults to the singular
/// followed by an s.
std::string counted(std::int64_t count, std::string_view singular, std::string_view plural = {});

/// Formats a size, such as "512 B" or "1.5 GiB".
std::string format_bytes(double bytes);

std::string lowercase(std::string_view text);

}  // namespace pinion
