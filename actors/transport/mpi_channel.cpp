#include "actors/transport/mpi_channel.hpp"

#include <algorithm>
#include <array>
#include <utility>

namespace pinion::actors {
namespace {

/// A message starts with a `Start`, which any rank may send at any time. Its other parts are asked
/// for from that rank, once their memory is known.
enum MpiTag : std::uint8_t { start_tag, rest_tag };

struct Start {
  Envelope envelope;
  std::uint64_t prefix_bytes;
  /// The prefix, if it fits.
  std::array<char, 1000> prefix;
};

/// Calls `visit` for each piece of some bytes. MPI counts them in an int.
template <class Visit>
void for_each_piece(std::span<std::byte> bytes, const Visit& visit) {
  constexpr std::size_t max_bytes = 1 << 30;
  for (std::size_t first = 0; first < bytes.size(); first += max_bytes)
    visit(bytes.subspan(first, std::min(max_bytes, bytes.size() - first)));
}

}  // namespace

void MpiChannel::send(const Envelope& envelope, Message message) {
  std::string prefix = make_prefix(std::move(message.header), message.payloads);
  std::vector<Start> start{
      {{envelope.kind, mpi_.place().rank, envelope.session}, prefix.size(), {}}};
  const bool fits = prefix.size() <= start[0].prefix.size();
  if (fits) std::ranges::copy(prefix, start[0].prefix.begin());
  Departure& departure =
      departures_.emplace_back(Departure{envelope.peer, {SharedBytes::of(std::move(start))}});
  departure.parts[0].size = offsetof(Start, prefix) + (fits ? prefix.size() : 0);
  if (!fits) departure.parts.push_back(SharedBytes::of(std::move(prefix)));
  std::ranges::move(message.payloads, std::back_inserter(departure.parts));
  for (const auto& [data, size] : departure.parts) {
    for_each_piece({data.get(), size}, [&](std::span<std::byte> piece) {
      departure.requests.push_back(mpi_.send(piece, envelope.peer,
                                             departure.requests.empty() ? start_tag : rest_tag,
                                             envelope.kind == Envelope::last));
    });
  }
  addressees_.insert(envelope.peer);
  has_sent_last_ = has_sent_last_ || envelope.kind == Envelope::last;
}

bool MpiChannel::poll() {
  bool has_moved = false;
  while (take_envelope()) has_moved = true;
  for (auto& [rank, queue] : arrivals_) {
    for (; !queue.empty() && advance(queue.front()); queue.pop_front()) {
      handlers_.on_arrival(queue.front().envelope, std::move(*queue.front().message));
      has_moved = true;
    }
    // With a direct copy between processes, the receiver alone completes a message in a few polls.
    constexpr int polls_before_hurry = 16;
    if (!queue.empty() && ++queue.front().polls == polls_before_hurry && !has_sent_last_)
      send({Envelope::hurry, rank});
  }
  std::erase_if(arrivals_, [](const auto& one) { return one.second.empty(); });
  departures_.remove_if([&](Departure& one) { return are_done(one.requests); });
  return has_moved;
}

bool MpiChannel::needs_polling() const {
  return is_receiving() || std::ranges::any_of(departures_, &Departure::is_urgent);
}

bool MpiChannel::take_envelope() {
  Start start{};
  if (!mpi_.try_receive(std::as_writable_bytes(std::span(&start, 1)), start_tag)) return false;
  if (start.envelope.kind == Envelope::hurry) {
    for (Departure& one : departures_)
      one.is_urgent = one.is_urgent || one.to == start.envelope.peer;
    return true;
  }
  Arrival& arrival = arrivals_[start.envelope.peer].emplace_back(Arrival{start.envelope});
  if (start.prefix_bytes <= start.prefix.size()) {
    arrival.prefix.assign(start.prefix.data(), start.prefix_bytes);
  } else {
    arrival.missing_bytes = start.prefix_bytes;
  }
  return true;
}

bool MpiChannel::advance(Arrival& arrival) {
  if (arrival.missing_bytes > 0) {
    arrival.prefix.resize(std::exchange(arrival.missing_bytes, 0));
    receive(std::as_writable_bytes(std::span(arrival.prefix)), arrival);
  }
  if (!arrival.message && are_done(arrival.requests)) {
    arrival.message = handlers_.on_prefix(arrival.envelope, std::move(arrival.prefix));
    for (const auto& [data, size] : arrival.message->payloads) receive({data.get(), size}, arrival);
  }
  return arrival.message && are_done(arrival.requests);
}

void MpiChannel::receive(std::span<std::byte> into, Arrival& arrival) {
  for_each_piece(into, [&](std::span<std::byte> piece) {
    arrival.requests.push_back(mpi_.receive(piece, arrival.envelope.peer, rest_tag));
  });
}

bool MpiChannel::are_done(Requests& requests) {
  while (!requests.empty() && mpi_.is_done(requests.front())) requests.pop_front();
  return requests.empty();
}

}  // namespace pinion::actors
