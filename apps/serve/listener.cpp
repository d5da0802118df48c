#include "apps/serve/listener.hpp"

#include <httplib.h>

#include <future>

#include "apps/serve/client_socket.hpp"
#include "apps/serve/text.hpp"

namespace pinion::serve {
namespace {

constexpr std::size_t max_connections = 256;
constexpr std::size_t max_head_bytes = 16 << 10;

/// httplib sets no bound on a request's head, so it is shown only the first bytes of the input.
class HeadStream : public httplib::Stream {
 public:
  explicit HeadStream(ClientSocket& client) : client_(client) {}

  /// Returns the bytes that were received but not yet read. After the head, they start the body.
  std::string_view unread() const { return {&bytes_[taken_], filled_ - taken_}; }

  ssize_t read(char* into, size_t size) override {
    if (taken_ == filled_ && filled_ < max_head_bytes)
      filled_ += client_.receive({&bytes_[filled_], max_head_bytes - filled_});
    const std::size_t count = unread().copy(into, size);
    taken_ += count;
    return static_cast<ssize_t>(count);
  }
  ssize_t write(const char* bytes, size_t size) override {
    return client_.send({bytes, size}) ? static_cast<ssize_t>(size) : -1;
  }
  bool is_readable() const override { return true; }
  bool is_writable() const override { return true; }
  void get_remote_ip_and_port(std::string& /*ip*/, int& /*port*/) const override {}
  void get_local_ip_and_port(std::string& ip, int& /*port*/) const override {
    sockaddr_storage storage{};
    auto* address = reinterpret_cast<sockaddr*>(&storage);
    socklen_t size = sizeof storage;
    std::array<char, NI_MAXHOST> text{};
    if (getsockname(socket(), address, &size) == 0)
      getnameinfo(address, size, text.data(), text.size(), nullptr, 0, NI_NUMERICHOST);
    ip = text.data();
  }
  socket_t socket() const override { return client_.socket(); }

 private:
  ClientSocket& client_;
  std::string bytes_ = std::string(max_head_bytes, '\0');
  std::size_t filled_ = 0;
  std::size_t taken_ = 0;
};

/// Handles one request and its response. httplib parses the head and writes the response. The body
/// is read here, because httplib would accept any amount, inflate it, and parse it as a form.
class HttpExchange : private httplib::Server {
 public:
  HttpExchange(ClientSocket& client, const Responder& responder)
      : client_(client), stream_(client) {
    set_pre_routing_handler([&](const httplib::Request&, httplib::Response& response) {
      fill(response, responder.answer(request_));
      return HandlerResponse::Handled;
    });
    set_error_handler([&](const httplib::Request&, httplib::Response& response) {
      if (!response.body.empty()) return;
      const auto status = static_cast<HttpStatus>(response.status);
      fill(response, responder.answer_malformed(
                         {status, "the request is malformed, or its head is too long"}));
    });
  }

  void serve_request() {
    bool is_closed = false;
    process_request(stream_, true, is_closed,
                    [&](httplib::Request& request) { import_head(request); });
  }

 private:
  void import_head(httplib::Request& parsed) {
    request_ = {parsed.method,     parsed.path,
                parsed.params,     {},
                parsed.local_addr, [this](std::int64_t max_bytes) { return read_body(max_bytes); }};
    for (const auto& [name, value] : parsed.headers) {
      const auto [entry, is_new] = request_.headers.emplace(to_lower(name), value);
      if (!is_new) entry->second += "," + value;
    }
    // Given these headers and ranges, httplib would compress the response, cut it into ranges, or
    // ask the client for a body of any size.
    parsed.headers.clear();
    parsed.ranges.clear();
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
    if (to_lower(request_.header("expect").value_or("")) == "100-continue")
      client_.send("HTTP/1.1 100 Continue\r\n\r\n");

    std::string body(*size, '\0');
    for (std::size_t filled = stream_.unread().copy(body.data(), *size); filled < *size;) {
      const std::size_t count = client_.receive(std::span(body).subspan(filled));
      if (count == 0)
        throw HttpError(HttpStatus::timeout, "the body stopped after {} of {} bytes", filled,
                        *size);
      filled += count;
    }
    return body;
  }

  void fill(httplib::Response& response, HttpResponse answer) {
    response.status = static_cast<int>(answer.status);
    response.body = std::move(answer.body);
    response.set_header("Content-Type", answer.media_type);
    for (const auto& [name, value] : answer.headers) response.set_header(name, value);
    lease_ = std::move(answer.lease);
  }

  ClientSocket& client_;
  HeadStream stream_;
  HttpRequest request_;
  Lease lease_;
};

/// Runs each connection on its own thread. At the limit of connections it sets `is_at_capacity`,
/// which disconnects slow clients.
class ConnectionThreads : public httplib::TaskQueue {
 public:
  explicit ConnectionThreads(Overload& overload) : overload_(overload) {}

  void enqueue(std::function<void()> work) override {
    while (true) {
      std::erase_if(threads_, [](const std::future<void>& thread) {
        return thread.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
      });
      overload_.is_at_capacity = threads_.size() >= max_connections;
      if (!overload_.is_at_capacity) break;
      threads_.front().wait_for(std::chrono::milliseconds(5));
    }
    threads_.push_back(std::async(std::launch::async, std::move(work)));
  }
  void shutdown() override { threads_.clear(); }

 private:
  Overload& overload_;
  std::vector<std::future<void>> threads_;
};

}  // namespace

class Listener::Acceptor : private httplib::Server {
 public:
  Acceptor(const std::string& address, int port) {
    new_task_queue = [this] { return new ConnectionThreads(overload_); };
    set_tcp_nodelay(true);
    // The default, SO_REUSEPORT, would let a second server take half of the requests.
    set_socket_options([](socket_t socket) {
      const int yes = 1;
      setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &yes, sizeof yes);
    });
    port_ = port == 0 ? bind_to_any_port(address) : bind_to_port(address, port) ? port : -1;
    if (port_ < 0) {
      throw Error(fmt::format("cannot listen on port {} of {}: {}", port, address,
                              std::generic_category().message(errno)));
    }
    // httplib asks for a backlog of five.
    ::listen(svr_sock_, SOMAXCONN);
  }

  int port() const { return port_; }
  bool is_listening() const {
    return accepting_.valid() &&
           accepting_.wait_for(std::chrono::seconds(0)) != std::future_status::ready;
  }

  void start(Responder responder) {
    responder_ = std::move(responder);
    accepting_ = std::async(std::launch::async, [this] {
      // When `listen_after_bind` fails, it has already closed the socket.
      if (!listen_after_bind()) svr_sock_ = INVALID_SOCKET;
    });
  }

  /// Stops accepting. httplib's own `stop` does nothing if the thread has not yet begun to accept.
  void halt() {
    overload_.is_closing = true;
    const socket_t socket = svr_sock_.exchange(INVALID_SOCKET);
    if (socket != INVALID_SOCKET) shutdown(socket, SHUT_RDWR);
    accepting_ = {};
    if (socket != INVALID_SOCKET) close(socket);
  }

 private:
  bool process_and_close_socket(socket_t socket) override {
    ClientSocket client(socket, overload_);
    HttpExchange(client, responder_).serve_request();
    return true;
  }

  int port_ = 0;
  Overload overload_;
  Responder responder_;
  std::future<void> accepting_;
};

Listener::Listener(const std::string& address, int port)
    : acceptor_(std::make_unique<Acceptor>(address, port)) {}
Listener::~Listener() { stop(); }

int Listener::port() const { return acceptor_->port(); }
void Listener::start(Responder responder) { acceptor_->start(std::move(responder)); }
bool Listener::is_listening() const { return acceptor_->is_listening(); }
void Listener::stop() { acceptor_->halt(); }

}  // namespace pinion::serve
