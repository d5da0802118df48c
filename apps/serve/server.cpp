#include "apps/serve/server.hpp"

#include <algorithm>

#include "apps/serve/assets.hpp"
#include "apps/serve/json.hpp"
#include "apps/serve/response_json.hpp"

namespace pinion::serve {
namespace {

HttpResponse error_response(HttpStatus status, std::string_view message) {
  return {"application/json", error_json(message), status};
}

HttpResponse error_response(const HttpError& error) {
  HttpResponse response = error_response(error.status(), error.what());
  if (!error.allowed_method().empty()) response.headers["Allow"] = error.allowed_method();
  return response;
}

/// Returns a page that does not depend on the model, if `path` names one.
std::optional<HttpResponse> fixed_page(std::string_view path) {
  if (path == "/healthz") return HttpResponse{"text/plain", "ok\n"};
  const auto found =
      std::ranges::find(assets(), path == "/" ? "/viewer/index.html" : path, &Asset::path);
  if (found == assets().end()) return std::nullopt;
  return HttpResponse{fmt::format("{}; charset=utf-8", found->media_type),
                      std::string(found->text)};
}

}  // namespace

Server::Server(Listener& listener, Counters& counters, Setup setup)
    : listener_(listener), counters_(counters), setup_(std::move(setup)) {
  listener_.start({[this](const HttpRequest& request) { return answer(request); },
                   [this](const HttpError& error) { return finish(error_response(error)); }});
}

Server::~Server() {
  service_.close();
  listener_.stop();
}

HttpResponse Server::answer(const HttpRequest& request) {
  HttpResponse response;
  try {
    response = route(request);
  } catch (const HttpError& error) {
    response = error_response(error);
  } catch (const InputError& error) {
    response = error_response(HttpStatus::bad_request, error.what());
  } catch (const std::bad_alloc&) {
    response = error_response(HttpStatus::unavailable, "the host is out of memory");
  } catch (const std::exception& error) {
    response = error_response(HttpStatus::failure, error.what());
  }
  // A confused client may put its token in the path, so only a path that was served is logged.
  const bool is_served = response.status == HttpStatus::ok;
  setup_.log(fmt::format("{} {}: {}", request.method,
                         is_served ? json_string(request.path) : "not served",
                         static_cast<int>(response.status)));
  return finish(std::move(response));
}

HttpResponse Server::route(const HttpRequest& request) {
  setup_.access.check_source(request);
  std::optional<HttpResponse> page = fixed_page(request.path);
  if ((!page || request.path == "/") && !setup_.access.has_token(request)) {
    // A browser cannot send the token until the viewer has loaded and taken it from the URL.
    if (!page || request.header("accept").value_or("").find("text/html") == std::string::npos) {
      throw HttpError(HttpStatus::unauthorized,
                      "this server needs its token, in the header 'Authorization: Bearer TOKEN'");
    }
    page->status = HttpStatus::unauthorized;
  }
  if (!page) return api_.answer(request);
  if (request.method != "GET" && request.method != "HEAD")
    throw HttpError::wrong_method(request.method, "GET");
  return std::move(*page);
}

HttpResponse Server::finish(HttpResponse response) {
  ++counters_.requests;
  if (response.status != HttpStatus::ok) ++counters_.request_errors;
  if (response.status == HttpStatus::unauthorized) response.headers["WWW-Authenticate"] = "Bearer";
  if (response.status == HttpStatus::unavailable) response.headers["Retry-After"] = "1";
  std::string policy = "default-src 'self'; base-uri 'none'; form-action 'none'";
  if (!setup_.access.allows_frames()) policy += "; frame-ancestors 'none'";
  response.headers.insert({{"Cache-Control", "no-store"},
                           {"Content-Security-Policy", policy},
                           {"Cross-Origin-Resource-Policy", "same-origin"},
                           {"X-Content-Type-Options", "nosniff"}});
  return response;
}

}  // namespace pinion::serve
