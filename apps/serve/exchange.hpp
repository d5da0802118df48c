// Speaks HTTP/1.1 on one connection.
#pragma once

#include "apps/serve/client_socket.hpp"
#include "apps/serve/http.hpp"

namespace pinion::serve {

/// The callbacks that make the responses. They are called on the connection's own thread.
struct Responder {
  std::function<HttpResponse(const HttpRequest&)> answer;
  /// Makes the response to input that is not valid HTTP.
  std::function<HttpResponse(const HttpError&)> answer_malformed;
};

/// Reads one request, and sends its response.
void serve_request(ClientSocket& client, const Responder& responder);

}  // namespace pinion::serve
