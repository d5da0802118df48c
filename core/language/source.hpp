#pragma once

#include <cstddef>
#include <pinion/error.hpp>
#include <string>
#include <string_view>

namespace pinion::language {

struct Source {
  std::string path;
  std::string text;
};

/// A place in a source, which must outlive it.
struct Position {
  const Source* source = nullptr;
  std::size_t offset = 0;
  int line = 1;

  /// "model.pin:3:14". Columns count characters, from 1.
  std::string to_string() const;
};

/// An error that already says where it is.
class ModelError : public InputError {
 public:
  ModelError(const Position& where, std::string_view message);
  /// The same error, with the call that led to it.
  ModelError(const ModelError& inner, const Position& call, std::string_view function);

 private:
  int calls_ = 0;
};

/// "model.pin:3:14: message", then the line with a caret under the place.
std::string annotate(const Position& where, std::string_view message);

}  // namespace pinion::language
