#include "apps/serve/listener.hpp"

#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>
#include <unistd.h>

#include <system_error>
#include <thread>
#include <utility>

namespace pinion::serve {
namespace {

bool has_ended(const std::future<void>& thread) {
  return thread.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
}

int listen_on(const std::string& address, int port) {
  const auto failure = [&](const std::string& cause) {
    return Error(fmt::format("cannot listen on port {} of {}: {}", port, address, cause));
  };
  addrinfo hints{};
  hints.ai_flags = AI_NUMERICHOST;
  hints.ai_socktype = SOCK_STREAM;
  addrinfo* found = nullptr;
  if (const int error = getaddrinfo(address.c_str(), std::to_string(port).c_str(), &hints, &found))
    throw failure(gai_strerror(error));
  const std::unique_ptr<addrinfo, void (*)(addrinfo*)> place(found, freeaddrinfo);

  const int listening = socket(place->ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0);
  const auto set = [&](int level, int option, int value) {
    setsockopt(listening, level, option, &value, sizeof value);
  };
  if (listening >= 0) {
    set(SOL_SOCKET, SO_REUSEADDR, 1);
    set(IPPROTO_TCP, TCP_NODELAY, 1);
    if (place->ai_family == AF_INET6) set(IPPROTO_IPV6, IPV6_V6ONLY, 0);
    if (bind(listening, place->ai_addr, place->ai_addrlen) == 0 &&
        listen(listening, SOMAXCONN) == 0)
      return listening;
  }
  const std::string cause = std::generic_category().message(errno);
  close(listening);
  throw failure(cause);
}

/// Runs each connection on its own thread. At the limit of connections it sets `is_at_capacity`,
/// which disconnects slow clients.
class ConnectionThreads {
 public:
  explicit ConnectionThreads(Overload& overload) : overload_(overload) {}

  void start(std::function<void()> work) {
    constexpr std::size_t max_connections = 256;
    while (true) {
      std::erase_if(threads_, has_ended);
      overload_.is_at_capacity = threads_.size() >= max_connections;
      if (!overload_.is_at_capacity) break;
      threads_.front().wait_for(std::chrono::milliseconds(5));
    }
    threads_.push_back(std::async(std::launch::async, std::move(work)));
  }

 private:
  Overload& overload_;
  std::vector<std::future<void>> threads_;
};

}  // namespace

Listener::Listener(const std::string& address, int port)
    : socket_(listen_on(address, port)), port_(local_endpoint(socket_).port) {}

Listener::~Listener() { stop(); }

void Listener::start(Responder responder) {
  responder_ = std::move(responder);
  accepting_ = std::async(std::launch::async, [this] { accept_connections(); });
}

void Listener::accept_connections() {
  ConnectionThreads threads(overload_);
  while (!overload_.is_closing) {
    // A child process, such as a sensor's ffmpeg, must not inherit the connection.
    const int connection = accept4(socket_, nullptr, nullptr, SOCK_CLOEXEC);
    if (connection >= 0) {
      threads.start([this, connection] {
        ClientSocket client(connection, overload_);
        serve_request(client, responder_);
      });
    } else if (errno == EBADF || errno == EINVAL) {
      return;
    } else {
      // Any other failure, such as a lack of descriptors, ends when some connection does.
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
    }
  }
}

bool Listener::is_listening() const { return accepting_.valid() && !has_ended(accepting_); }

void Listener::stop() {
  if (overload_.is_closing.exchange(true)) return;
  shutdown(socket_, SHUT_RDWR);
  accepting_ = {};
  close(socket_);
}

}  // namespace pinion::serve
