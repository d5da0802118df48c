// Helpers for messages that say what arrived and what would work.
#pragma once

#include <fmt/format.h>

#include <cstdint>
#include <optional>
#include <pinion/error.hpp>
#include <string>
#include <string_view>
#include <vector>

namespace pinion {

/// Throws an InputError.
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

/// The choice for which the word is a near miss, if there is one.
std::optional<std::string> nearest(std::string_view word, const std::vector<std::string>& choices);

/// "; did you mean 'x'?" for a near miss. Otherwise the choices, if they are few, or nothing.
std::string suggestion(std::string_view word, const std::vector<std::string>& choices);

/// "1 axis", "2 axes". The plural defaults to the singular and an s.
std::string counted(std::int64_t count, std::string_view singular, std::string_view plural = {});

/// "512 B", "1.5 GiB"
std::string format_bytes(double bytes);

std::string lowercase(std::string_view text);

}  // namespace pinion
