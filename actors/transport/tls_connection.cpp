#include "actors/transport/tls_connection.hpp"

#include <fmt/format.h>
#include <poll.h>
#include <sys/eventfd.h>

#include <array>

#include "core/support/stopwatch.hpp"

namespace pinion::actors {
namespace {

constexpr int heartbeats_per_second = 4;

std::string encoded_size(std::uint64_t size) {
  return {reinterpret_cast<const char*>(&size), sizeof size};
}

}  // namespace

TlsConnection::TlsConnection(Node peer, const Receiver& receiver, unsigned timeout, Dial dial)
    : peer_(peer),
      receiver_(receiver),
      timeout_(timeout),
      wakeups_(::eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC)) {
  if (!wakeups_.is_open())
    throw Error("the process has too many open files for another connection");
  expected_.push_back(std::as_writable_bytes(std::span(&prefix_bytes_, 1)));
  thread_ = std::jthread(
      [this, dial = std::move(dial)](const std::stop_token& stop) { run(stop, dial); });
}

void TlsConnection::attach(std::unique_ptr<TlsStream> stream) {
  const std::scoped_lock lock(mutex_);
  attached_ = std::move(stream);
  wake();
}

void TlsConnection::send(Message message) {
  // A small message is one write, and so one packet.
  constexpr std::size_t max_joined_bytes = 4096;
  std::string prefix = make_prefix(std::move(message.header), message.payloads);
  std::string start = encoded_size(prefix.size());
  if (prefix.size() <= max_joined_bytes) start += std::exchange(prefix, {});
  const std::scoped_lock lock(mutex_);
  outgoing_.push_back(SharedBytes::of(std::move(start)));
  if (!prefix.empty()) outgoing_.push_back(SharedBytes::of(std::move(prefix)));
  std::ranges::move(message.payloads, std::back_inserter(outgoing_));
  wake();
}

void TlsConnection::wake() const { ::eventfd_write(wakeups_.get(), 1); }

void TlsConnection::run(const std::stop_token& stop, const Dial& dial) {
  block_signals();
  const std::stop_callback wake_to_stop(stop, [this] { wake(); });
  std::string reason;
  try {
    const Deadline deadline(timeout_, stop);
    exchange(*(dial ? dial(deadline) : wait_for_attach(deadline)), stop);
  } catch (const Disconnection& end) {
    reason = end.what();
  } catch (const std::exception& error) {
    reason = fmt::format("sent a message that could not be read ({})", error.what());
  }
  if (!stop.stop_requested()) receiver_.on_lost(peer_, reason);
}

std::unique_ptr<TlsStream> TlsConnection::wait_for_attach(const Deadline& deadline) {
  for (eventfd_t count = 0;; ::eventfd_read(wakeups_.get(), &count)) {
    if (const std::scoped_lock lock(mutex_); attached_) return std::move(attached_);
    deadline.wait(wakeups_.get(), POLLIN);
  }
}

void TlsConnection::exchange(TlsStream& stream, const std::stop_token& stop) {
  // Silence is counted in intervals, not by the clock, so that a pause of this process is not
  // blamed on the peer.
  std::uint64_t silent_intervals = 0;
  for (Stopwatch interval; !stop.stop_requested();) {
    const bool has_read = read_some(stream);
    if (has_read) silent_intervals = 0;
    if (interval.seconds() * heartbeats_per_second >= 1) {
      interval = {};
      if (++silent_intervals > std::uint64_t{timeout_} * heartbeats_per_second)
        throw Silence(timeout_);
      if (writing_.empty()) writing_.push_back(SharedBytes::of(encoded_size(0)));
    }
    const bool has_written = write_some(stream);
    std::array events{pollfd{stream.descriptor(), stream.take_awaited_events(), 0},
                      pollfd{wakeups_.get(), POLLIN, 0}};
    if (has_read || has_written) continue;
    const double seconds_left = 1.0 / heartbeats_per_second - interval.seconds();
    ::poll(events.data(), events.size(), std::max(static_cast<int>(1000 * seconds_left), 0) + 1);
    eventfd_t count = 0;
    if (events[1].revents != 0) ::eventfd_read(wakeups_.get(), &count);
  }
}

bool TlsConnection::write_some(TlsStream& stream) {
  // Reading gets a turn after so many records.
  constexpr int max_writes = 16;
  if (const std::scoped_lock lock(mutex_); writing_.empty()) writing_.swap(outgoing_);
  int writes = 0;
  for (; writes < max_writes && !writing_.empty(); ++writes) {
    const auto& [data, size] = writing_.front();
    const std::size_t count = stream.write_some({data.get() + written_, size - written_});
    if (count == 0) break;
    written_ += count;
    if (written_ < size) continue;
    writing_.pop_front();
    written_ = 0;
  }
  return writes > 0;
}

bool TlsConnection::read_some(TlsStream& stream) {
  constexpr int max_reads = 16;
  int reads = 0;
  for (; reads < max_reads; ++reads) {
    const std::size_t count = stream.read_some(expected_.front());
    if (count == 0) break;
    expected_.front() = expected_.front().subspan(count);
    if (expected_.front().empty()) expected_.pop_front();
    while (expected_.empty()) expect_next();
  }
  return reads > 0;
}

void TlsConnection::expect_next() {
  if (reading_ == Part::size && prefix_bytes_ > 0) {
    reading_ = Part::prefix;
    prefix_.resize(prefix_bytes_);
    expected_.push_back(std::as_writable_bytes(std::span(prefix_)));
  } else if (reading_ == Part::prefix) {
    reading_ = Part::payloads;
    incoming_ = parse_prefix(std::exchange(prefix_, {}), &receiver_);
    for (const auto& [data, size] : incoming_.payloads) expected_.emplace_back(data.get(), size);
  } else {
    if (reading_ == Part::payloads) receiver_.on_message(std::exchange(incoming_, {}));
    reading_ = Part::size;
    expected_.push_back(std::as_writable_bytes(std::span(&prefix_bytes_, 1)));
  }
}

}  // namespace pinion::actors
