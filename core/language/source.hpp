// A model's source text, positions in it, and errors that point to a position.
#pragma once

#include <cstddef>
#include <pinion/error.hpp>
#include <string>
#include <string_view>

namespace pinion::language {

struct Source {
  std::string path;
  std::string text;
  /// Whether it is a module of the solver library.
  bool is_built_in = false;
};

/// A position in a source. The source must outlive the position.
struct Position {
  const Source* source = nullptr;
  std::size_t offset = 0;
  int line = 1;

  /// Formats the position, such as "model.pin:3:14". Columns count characters, from 1.
  std::string to_string() const;
};

/// An error whose message already includes its position in the source.
class ModelError : public InputError {
 public:
  ModelError(const Position& where, std::string_view message);
  /// Copies `inner`, and adds the function call that led to it to the message.
  ModelError(const ModelError& inner, const Position& call, std::string_view function);

 private:
  int calls_ = 0;
};

/// Returns "model.pin:3:14: message", followed by the source line with a caret under the position.
std::string annotate(const Position& where, std::string_view message);

}  // namespace pinion::language
