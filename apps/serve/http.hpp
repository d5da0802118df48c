// HTTP requests, responses and errors.
#pragma once

#include <fmt/format.h>
#include <fmt/ranges.h>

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
  long_target = 414,
  unsupported_media = 415,
  failure = 500,
  unavailable = 503,
};

struct HttpRequest {
  std::string method;
  /// The URL's path, percent-decoded and without the query.
  std::string path;
  std::multimap<std::string, std::string> query;
  /// The headers, by name in lower case. The values of a repeated header are joined by commas.
  std::map<std::string, std::string> headers;
  /// The name by which the client called the server, in lower case, and perhaps with a port.
  std::string host;
  /// The server's own IP address on this connection.
  std::string local_address;
  /// Reads the body, which stays unread until this is called. Throws if it exceeds `max_bytes`.
  std::function<std::string(std::int64_t max_bytes)> read_body;
  /// Returns whether the client has hung up. Call it repeatedly, as it may not know at first.
  std::function<bool()> has_client_left;

  std::optional<std::string> header(const std::string& name) const {
    return headers.contains(name) ? std::optional(headers.at(name)) : std::nullopt;
  }
  std::optional<std::string> parameter(const std::string& name) const {
    return query.contains(name) ? std::optional(query.find(name)->second) : std::nullopt;
  }
};

/// Holds a resource, and releases it when the last copy of the lease is destroyed.
using Lease = std::shared_ptr<void>;

struct HttpResponse {
  std::string media_type;
  std::string body;
  HttpStatus status = HttpStatus::ok;
  std::map<std::string, std::string> headers{};
  /// A reservation, such as of the body's memory, that lasts until the response has been sent.
  Lease lease{};
};

/// An error that is sent to the client with a particular HTTP status.
class HttpError : public Error {
 public:
  template <class... Arguments>
  HttpError(HttpStatus status, fmt::format_string<Arguments...> format, Arguments&&... arguments)
      : Error(fmt::format(format, std::forward<Arguments>(arguments)...)), status_(status) {}

  static HttpError wrong_method(std::string_view given, std::string_view wanted) {
    HttpError error(HttpStatus::wrong_method, "this route takes {}, and not {}", wanted, given);
    error.allowed_method_ = wanted;
    return error;
  }

  HttpStatus status() const { return status_; }
  /// Returns the value for the Allow header. It is empty unless the request's method was wrong.
  std::string_view allowed_method() const { return allowed_method_; }

 private:
  HttpStatus status_;
  std::string_view allowed_method_;
};

/// Throws an InputError, for a bad request or a bad command-line option.
template <class... Arguments>
[[noreturn]] void refuse(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
  throw InputError(fmt::format(format, std::forward<Arguments>(arguments)...));
}

}  // namespace pinion::serve
