#include "apps/serve/exchange.hpp"

#include <boost/beast/http/empty_body.hpp>
#include <boost/beast/http/parser.hpp>
#include <ctime>
#include <iomanip>
#include <limits>
#include <sstream>

#include "apps/serve/target.hpp"
#include "apps/serve/text.hpp"

namespace pinion::serve {
namespace {

namespace http = boost::beast::http;

constexpr std::size_t max_head_bytes = 16 << 10;
constexpr std::string_view response_start = "HTTP/1.1 ";

std::string present_date() {
  const std::time_t now = std::time(nullptr);
  std::tm parts{};
  gmtime_r(&now, &parts);
  std::ostringstream text;
  text.imbue(std::locale::classic());
  text << std::put_time(&parts, "%a, %d %b %Y %H:%M:%S GMT");
  return text.str();
}

class Exchange {
 public:
  explicit Exchange(ClientSocket& client) : client_(client) {}

  /// Returns false if the client left without sending anything. Throws an HttpError for a head that
  /// is malformed or too long.
  bool read_head() {
    http::request_parser<http::empty_body> parser;
    parser.header_limit(max_head_bytes);
    // Each route has its own limit for the body, which is read only when the route asks for it.
    parser.body_limit(std::numeric_limits<std::uint64_t>::max());
    while (!parser.is_header_done()) {
      if (filled_ == max_head_bytes) refuse_long_head();
      const std::size_t count = client_.receive(std::span(bytes_).subspan(filled_));
      if (count == 0 && filled_ == 0) return false;
      if (count == 0) throw HttpError(HttpStatus::bad_request, "the request ends within its head");
      filled_ += count;
      while (!parser.got_some() && unread().starts_with("\r\n")) taken_ += 2;
      if (unread().empty()) continue;
      boost::beast::error_code error;
      taken_ += parser.put(boost::asio::buffer(unread().data(), unread().size()), error);
      if (error == http::error::header_limit) refuse_long_head();
      if (error && error != http::error::need_more)
        throw HttpError(HttpStatus::bad_request, "the request is malformed: {}", error.message());
    }
    import_head(parser.get());
    return true;
  }

  const HttpRequest& request() const { return request_; }

  void send(const HttpResponse& response) {
    const auto status = static_cast<unsigned>(response.status);
    std::string head = fmt::format(
        "{}{} {}\r\nConnection: close\r\nDate: {}\r\nContent-Type: {}\r\n"
        "Content-Length: {}\r\n",
        unsent_start_, status, std::string(http::obsolete_reason(http::int_to_status(status))),
        present_date(), response.media_type, response.body.size());
    for (const auto& [name, value] : response.headers)
      head += fmt::format("{}: {}\r\n", name, value);
    if (client_.send(head + "\r\n") && request_.method != "HEAD") client_.send(response.body);
  }

 private:
  /// Returns the bytes that were received but not yet parsed. After the head, they start the body.
  std::string_view unread() const { return {&bytes_[taken_], filled_ - taken_}; }

  [[noreturn]] void refuse_long_head() const {
    const bool is_in_first_line = bytes_.find('\n') == std::string::npos;
    throw HttpError(is_in_first_line ? HttpStatus::long_target : HttpStatus::bad_request,
                    "the request's head is longer than the limit of {} bytes", max_head_bytes);
  }

  void import_head(const http::request_header<>& head) {
    request_.method = std::string(head.method_string());
    for (const auto& field : head) {
      const std::string value(field.value());
      const auto [entry, is_new] =
          request_.headers.emplace(to_lower(std::string(field.name_string())), value);
      if (!is_new) entry->second += "," + value;
    }
    is_version_1_0_ = head.version() == 10;
    const std::optional<std::string> host = request_.header("host");
    if (host ? host->empty() || host->find(',') != std::string::npos : !is_version_1_0_)
      throw HttpError(HttpStatus::bad_request, "a request needs one Host header");

    Target target = parse_target(std::string(head.target()));
    request_.path = std::move(target.path);
    request_.query = std::move(target.query);
    request_.local_address = local_endpoint(client_.socket()).address;
    request_.host = to_lower(target.authority.value_or(host.value_or(request_.local_address)));
    request_.read_body = [this](std::int64_t max_bytes) { return read_body(max_bytes); };
    request_.has_client_left = [this] { return has_client_left(); };
  }

  /// A client that has hung up looks like one that has closed only its sending side, as `nc -N`
  /// does, until it is sent something. So this sends the bytes with which every response starts,
  /// one at a time and ever more rarely. Only a client that has gone answers with a reset.
  bool has_client_left() {
    if (client_.has_stopped_sending() && !unsent_start_.empty() &&
        ++checks_ >= 1 << 2 * (response_start.size() - unsent_start_.size())) {
      client_.send(unsent_start_.substr(0, 1));
      unsent_start_.remove_prefix(1);
    }
    return client_.is_reset();
  }

  std::string read_body(std::int64_t max_bytes) {
    if (request_.header("transfer-encoding"))
      throw HttpError(HttpStatus::length_required, "a body needs a Content-Length, and no chunks");
    if (request_.header("content-encoding"))
      throw HttpError(HttpStatus::unsupported_media, "a body cannot have a Content-Encoding");
    const auto size = to_number<std::size_t>(request_.header("content-length").value_or("0"));
    if (!size) refuse("the Content-Length is not a number of bytes");
    if (*size > static_cast<std::size_t>(max_bytes)) {
      throw HttpError(HttpStatus::too_large, "the body has {} bytes, but the limit here is {}",
                      *size, max_bytes);
    }
    if (!is_version_1_0_ && to_lower(request_.header("expect").value_or("")) == "100-continue")
      client_.send("HTTP/1.1 100 Continue\r\n\r\n");

    std::string body(*size, '\0');
    for (std::size_t filled = unread().copy(body.data(), *size); filled < *size;) {
      const std::size_t count = client_.receive(std::span(body).subspan(filled));
      if (count == 0)
        throw HttpError(HttpStatus::timeout, "the body stopped after {} of {} bytes", filled,
                        *size);
      filled += count;
    }
    return body;
  }

  ClientSocket& client_;
  std::string bytes_ = std::string(max_head_bytes, '\0');
  std::size_t filled_ = 0;
  std::size_t taken_ = 0;
  HttpRequest request_;
  bool is_version_1_0_ = false;
  std::string_view unsent_start_ = response_start;
  /// How often `has_client_left` has found that the client has stopped sending.
  std::int64_t checks_ = 0;
};

}  // namespace

void serve_request(ClientSocket& client, const Responder& responder) {
  Exchange exchange(client);
  try {
    if (exchange.read_head()) exchange.send(responder.answer(exchange.request()));
  } catch (const HttpError& error) {
    exchange.send(responder.answer_malformed(error));
  }
}

}  // namespace pinion::serve
