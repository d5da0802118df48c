// Network addresses, and TCP sockets that never block.
#pragma once

#include <chrono>
#include <memory>
#include <pinion/error.hpp>
#include <stop_token>

#include "core/support/files.hpp"

namespace pinion::actors {

struct Address {
  std::string host;
  std::uint16_t port;
};

/// Parses "HOST:PORT" or "[IPV6]:PORT", and throws for anything else.
Address parse_address(const std::string& text);
std::string format_address(const Address& address);

/// The end of a connection. Its text says what the peer did, such as "closed its connection".
class Disconnection : public Error {
 public:
  using Error::Error;
};

/// The disconnection of a peer that has sent nothing for too long.
class Silence : public Disconnection {
 public:
  explicit Silence(unsigned seconds);
};

/// Bounds all waits of a connection's start.
class Deadline {
 public:
  Deadline(unsigned seconds, std::stop_token stop) : seconds_(seconds), stop_(std::move(stop)) {}

  /// Throws `Silence` if the time has passed, or a stop has been requested.
  void check() const;
  /// Waits until a descriptor has some of the events of `poll`.
  void wait(int descriptor, short events) const;

 private:
  unsigned seconds_;
  std::stop_token stop_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

using Socket = std::unique_ptr<Descriptor>;

/// Throws `Disconnection` if nothing listens at the address.
Socket dial(const Address& address, const Deadline& deadline);
/// Listens at an address, and fills in its port if that is 0.
Socket listen_at(Address& address);
/// Returns the next caller, or null if there has been none for a moment.
Socket accept_from(const Descriptor& listener);

}  // namespace pinion::actors
