#include "apps/serve/server.hpp"

#include <algorithm>

#include "apps/serve/assets.hpp"
#include "apps/serve/documents.hpp"
#include "apps/serve/json.hpp"

namespace pinion::serve {
namespace {

HttpResponse error_response(HttpStatus status, std::string_view message) {
  return {"application/json", error_json(message), status};
}

HttpResponse refusal_response(const Refusal& refusal) {
  HttpResponse response = error_response(refusal.status(), refusal.what());
  if (!refusal.allowed_method().empty()) response.headers["Allow"] = refusal.allowed_method();
  return response;
}

/// What is the same for every model.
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
                   [this](const Refusal& refusal) { return finish(refusal_response(refusal)); }});
}

Server::~Server() {
  service_.close();
  listener_.stop();
}

HttpResponse Server::answer(const HttpRequest& request) {
  HttpResponse response;
  try {
    response = route(request);
  } catch (const Refusal& refusal) {
    response = refusal_response(refusal);
  } catch (const InputError& error) {
    response = error_response(HttpStatus::bad_request, error.what());
  } catch (const std::bad_alloc&) {
    response = error_response(HttpStatus::unavailable, "the host is out of memory");
  } catch (const std::exception& error) {
    response = error_response(HttpStatus::failure, error.what());
  }
  // A client that is lost may put its token anywhere, so only a path that was served is logged.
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
    // A browser cannot send the token until the viewer has loaded, and takes it from the URL.
    if (!page || request.header("accept").value_or("").find("text/html") == std::string::npos) {
      throw Refusal(HttpStatus::unauthorized,
                    "this server needs its token, in the header 'Authorization: Bearer TOKEN'");
    }
    page->status = HttpStatus::unauthorized;
  }
  if (!page) return api_.answer(request);
  if (request.method != "GET" && request.method != "HEAD")
    throw Refusal::of_method(request.method, "GET");
  return std::move(*page);
}

HttpResponse Server::finish(HttpResponse response) {
  ++counters_.requests;
  if (response.status != HttpStatus::ok) ++counters_.request_errors;
  if (response.status == HttpStatus::unauthorized) response.headers["WWW-Authenticate"] = "Bearer";
  if (response.status == HttpStatus::unavailable) response.headers["Retry-After"] = "1";
  response.headers.insert(
      {{"Cache-Control", "no-store"},
       {"Content-Security-Policy",
        "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"},
       {"Cross-Origin-Resource-Policy", "same-origin"},
       {"X-Content-Type-Options", "nosniff"}});
  return response;
}

}  // namespace pinion::serve
