// Requests and responses, free of the library that carries them.
#pragma once

#include <fmt/format.h>

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <pinion/error.hpp>
#include <string>
#include <vector>

namespace pinion::serve {

enum class HttpStatus : std::uint16_t {
  ok = 200,
  bad_request = 400,
  unauthorized = 401,
  forbidden = 403,
  not_found = 404,
  wrong_method = 405,
  timeout = 408,
  length_required = 411,
  too_large = 413,
  unsupported_media = 415,
  failure = 500,
  unavailable = 503,
};

struct HttpRequest {
  std::string method;
  /// Decoded, and without the query.
  std::string path;
  std::multimap<std::string, std::string> query;
  /// With names in lower case. The values of a repeated header are joined by commas.
  std::map<std::string, std::string> headers;
  /// The address at which the request arrived.
  std::string local_address;
  /// Nothing of the body is taken in until this is called. It refuses one that is too long.
  std::function<std::string(std::int64_t max_bytes)> read_body;

  std::optional<std::string> header(const std::string& name) const {
    return headers.contains(name) ? std::optional(headers.at(name)) : std::nullopt;
  }
  std::optional<std::string> parameter(const std::string& name) const {
    return query.contains(name) ? std::optional(query.find(name)->second) : std::nullopt;
  }
};

/// Gives something back when its last copy goes.
using Lease = std::shared_ptr<void>;

struct HttpResponse {
  std::string media_type;
  std::string body;
  HttpStatus status = HttpStatus::ok;
  std::map<std::string, std::string> headers{};
  /// Held until the response has been sent.
  Lease lease{};
};

/// A request that is not served, and why.
class Refusal : public Error {
 public:
  template <class... Arguments>
  Refusal(HttpStatus status, fmt::format_string<Arguments...> format, Arguments&&... arguments)
      : Error(fmt::format(format, std::forward<Arguments>(arguments)...)), status_(status) {}

  static Refusal of_method(std::string_view given, std::string_view wanted) {
    Refusal refusal(HttpStatus::wrong_method, "this route takes {}, and not {}", wanted, given);
    refusal.allowed_method_ = wanted;
    return refusal;
  }

  HttpStatus status() const { return status_; }
  /// Empty, unless the method was wrong.
  std::string_view allowed_method() const { return allowed_method_; }

 private:
  HttpStatus status_;
  std::string_view allowed_method_;
};

/// Throws an InputError, which is a bad request or a bad option.
template <class... Arguments>
[[noreturn]] void refuse(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
  throw InputError(fmt::format(format, std::forward<Arguments>(arguments)...));
}

}  // namespace pinion::serve
