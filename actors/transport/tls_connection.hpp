#pragma once

#include <deque>
#include <mutex>
#include <thread>

#include "actors/transport/tls_stream.hpp"
#include "actors/transport/transport.hpp"

namespace pinion::actors {

/// Carries one session's messages to and from one peer, on a thread of its own. A message is the
/// size of its prefix, the prefix and the payloads. The size 0 is a heartbeat.
class TlsConnection {
 public:
  using Dial = std::function<std::unique_ptr<TlsStream>(const Deadline&)>;

  /// Without `dial`, the connection waits for `attach`. The receiver must outlive it.
  TlsConnection(Node peer, const Receiver& receiver, unsigned timeout, Dial dial);

  void attach(std::unique_ptr<TlsStream> stream);
  void send(Message message);

 private:
  void run(const std::stop_token& stop, const Dial& dial);
  std::unique_ptr<TlsStream> wait_for_attach(const Deadline& deadline);
  void exchange(TlsStream& stream, const std::stop_token& stop);
  // These return whether they have moved any bytes.
  bool write_some(TlsStream& stream);
  bool read_some(TlsStream& stream);
  /// Decides what to read, once all that was expected has been read.
  void expect_next();
  void wake() const;

  Node peer_;
  const Receiver& receiver_;
  unsigned timeout_;
  Descriptor wakeups_;

  std::mutex mutex_;
  std::unique_ptr<TlsStream> attached_;
  std::deque<SharedBytes> outgoing_;

  std::deque<SharedBytes> writing_;
  std::size_t written_ = 0;

  enum class Part : std::uint8_t { size, prefix, payloads };
  Part reading_ = Part::size;
  std::deque<std::span<std::byte>> expected_;
  std::uint64_t prefix_bytes_ = 0;
  std::string prefix_;
  Message incoming_;

  /// It comes last, so that it has ended before the other members are destroyed.
  std::jthread thread_;
};

}  // namespace pinion::actors
