#include "actors/transport/socket.hpp"

#include <netdb.h>
#include <netinet/tcp.h>
#include <poll.h>

#include <charconv>
#include <thread>

#include "core/support/messages.hpp"

namespace pinion::actors {
namespace {

/// The longest time for which a wait does not look for a request to stop.
constexpr int slice_milliseconds = 50;

bool is_ready(int descriptor, short events) {
  pollfd wanted{descriptor, events, 0};
  return ::poll(&wanted, 1, slice_milliseconds) > 0;
}

void set_option(const Descriptor& socket, int level, int option, int value) {
  ::setsockopt(socket.get(), level, option, &value, sizeof value);
}

/// Returns a socket for the first of a host's addresses for which `use` succeeds, or null.
template <class Use>
Socket first_usable(const Address& address, const Use& use) {
  addrinfo hints{};
  hints.ai_socktype = SOCK_STREAM;
  addrinfo* found = nullptr;
  if (::getaddrinfo(address.host.c_str(), std::to_string(address.port).c_str(), &hints, &found) !=
      0)
    return nullptr;
  const std::unique_ptr<addrinfo, decltype(&::freeaddrinfo)> all(found, ::freeaddrinfo);
  // A name such as localhost often has both kinds of address, and both ends should take the same.
  for (const int family : {AF_INET, AF_INET6}) {
    for (const addrinfo* one = found; one != nullptr; one = one->ai_next) {
      if (one->ai_family != family) continue;
      auto socket = std::make_unique<Descriptor>(
          ::socket(family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
      // A socket that is accepted takes this over from its listener.
      set_option(*socket, IPPROTO_TCP, TCP_NODELAY, 1);
      if (socket->is_open() && use(*socket, *one)) return socket;
    }
  }
  return nullptr;
}

}  // namespace

Address parse_address(const std::string& text) {
  const std::size_t colon = text.rfind(':');
  Address address{text.substr(0, colon), 0};
  const bool is_bracketed = address.host.starts_with('[') && address.host.ends_with(']');
  if (is_bracketed) address.host = address.host.substr(1, address.host.size() - 2);
  const char* end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data() + (colon + 1), end, address.port);
  if (colon == std::string::npos || address.host.empty() || error != std::errc{} || stop != end ||
      address.host.find_first_of(is_bracketed ? "/ " : "/ :") != std::string::npos)
    reject("'{}' is no address; write HOST:PORT, as in node7:7470 or [::1]:7470", text);
  return address;
}

std::string format_address(const Address& address) {
  const bool is_ipv6 = address.host.find(':') != std::string::npos;
  return fmt::format("{}:{}", is_ipv6 ? '[' + address.host + ']' : address.host, address.port);
}

Silence::Silence(unsigned seconds)
    : Disconnection(fmt::format("was silent for the worker-timeout of {} s", seconds)) {}

void Deadline::check() const {
  if (stop_.stop_requested() ||
      std::chrono::steady_clock::now() - start_ > std::chrono::seconds(seconds_))
    throw Silence(seconds_);
}

void Deadline::wait(int descriptor, short events) const {
  do {
    check();
  } while (!is_ready(descriptor, events));
}

Socket dial(const Address& address, const Deadline& deadline) {
  Socket socket = first_usable(address, [&](const Descriptor& one, const addrinfo& to) {
    if (::connect(one.get(), to.ai_addr, to.ai_addrlen) != 0 && errno != EINPROGRESS) return false;
    deadline.wait(one.get(), POLLOUT);
    int failure = 0;
    socklen_t size = sizeof failure;
    return ::getsockopt(one.get(), SOL_SOCKET, SO_ERROR, &failure, &size) == 0 && failure == 0;
  });
  if (!socket)
    throw Disconnection(
        "cannot be reached; check its address, and that `pinion worker` listens there");
  return socket;
}

Socket listen_at(Address& address) {
  Socket socket = first_usable(address, [](const Descriptor& one, const addrinfo& own) {
    set_option(one, SOL_SOCKET, SO_REUSEADDR, 1);
    return ::bind(one.get(), own.ai_addr, own.ai_addrlen) == 0 &&
           ::listen(one.get(), SOMAXCONN) == 0;
  });
  // The port has the same place in both kinds of address.
  sockaddr_in6 bound{};
  socklen_t size = sizeof bound;
  if (!socket || ::getsockname(socket->get(), reinterpret_cast<sockaddr*>(&bound), &size) != 0)
    throw Error(fmt::format(
        "cannot listen on {}: the port is in use, or the address is not one of this machine",
        format_address(address)));
  address.port = ntohs(bound.sin6_port);
  return socket;
}

Socket accept_from(const Descriptor& listener) {
  if (!is_ready(listener.get(), POLLIN)) return nullptr;
  const int socket = ::accept4(listener.get(), nullptr, nullptr, SOCK_NONBLOCK | SOCK_CLOEXEC);
  if (socket >= 0) return std::make_unique<Descriptor>(socket);
  // A process that has no descriptors left would otherwise spin.
  std::this_thread::sleep_for(std::chrono::milliseconds(slice_milliseconds));
  return nullptr;
}

}  // namespace pinion::actors
