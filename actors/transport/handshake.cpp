#include "actors/transport/handshake.hpp"

#include <random>

namespace pinion::actors {
namespace {

// A packet has a head of 32 bytes and a body. Numbers are big-endian, and a text of up to 127 bytes
// follows its length in one byte. A tuple starts with the names of its types, and then with an
// atom.
enum PacketKind : std::uint8_t { server_start, client_start, tuple };
constexpr std::uint64_t hello_atom = 0x3edab1c74;
constexpr std::uint64_t refusal_atom = 0x3f7aabeb89b1;
constexpr std::uint64_t listener_id = 7;

std::string big_endian(std::uint64_t number, int bytes) {
  std::string text;
  while (bytes-- > 0) text += static_cast<char>(number >> 8 * bytes);
  return text;
}

std::string with_length(const std::string& text) { return big_endian(text.size(), 1) + text; }

/// Returns a name for a process, which differs for each connection.
std::string new_process_id() {
  constexpr std::uint64_t kind_atom = 0x3e9aab9bac79;
  std::random_device entropy;
  std::string id = big_endian(kind_atom, 8);
  while (id.size() < 32) id += big_endian(entropy(), 4);
  return id;
}

struct Packet {
  std::uint8_t kind = 0;
  std::uint8_t flags = 0;
  std::uint64_t data = 0;
  std::uint64_t from = 0;
  std::uint64_t to = 0;
  std::string body{};

  std::string encoded() const {
    return big_endian(kind, 1) + big_endian(flags, 3) + big_endian(body.size(), 4) +
           big_endian(data, 8) + big_endian(from, 8) + big_endian(to, 8) + body;
  }
  std::string take(std::size_t bytes) {
    if (bytes > body.size()) throw Disconnection("is no Pinion worker");
    std::string taken = body.substr(0, bytes);
    body.erase(0, bytes);
    return taken;
  }
  std::uint64_t take_number(std::size_t bytes) {
    std::uint64_t number = 0;
    for (const unsigned char byte : take(bytes)) number = number << 8 | byte;
    return number;
  }
  std::string take_text() { return take(take_number(1)); }
};

Packet read_packet(TlsStream& stream, const Deadline& deadline) {
  constexpr std::size_t max_body_bytes = 4096;
  Packet packet{.body = stream.read(32, deadline)};
  packet.kind = packet.take_number(1);
  packet.flags = packet.take_number(3);
  const std::size_t bytes = packet.take_number(4);
  for (std::uint64_t* number : {&packet.data, &packet.from, &packet.to})
    *number = packet.take_number(8);
  packet.body = stream.read(std::min(bytes, max_body_bytes), deadline);
  return packet;
}

/// Returns the next tuple for `to`, from its atom on. CAF sends packets of its own in between.
Packet read_tuple(TlsStream& stream, std::uint64_t to, const Deadline& deadline) {
  Packet packet;
  while (packet.kind != tuple || packet.to != to) packet = read_packet(stream, deadline);
  packet.take(3);
  packet.take_text();
  return packet;
}

std::string encoded_tuple(std::uint64_t from, std::uint64_t to, const std::string& types,
                          std::uint64_t atom, const std::string& values) {
  constexpr std::uint64_t normal_priority = std::uint64_t{1} << 60;
  return Packet{
      tuple, 0,  normal_priority,
      from,  to, big_endian(0, 3) + with_length("@<>+@atom" + types) + big_endian(atom, 8) + values}
      .encoded();
}

}  // namespace

std::optional<std::string> offer_handshake(TlsStream& stream, const Handshake& own,
                                           const Deadline& deadline) {
  constexpr std::uint64_t own_id = 8;
  constexpr std::uint8_t keeps_connection = 2;
  Packet start{.kind = client_start, .body = new_process_id()};
  stream.write(start.encoded(), deadline);
  Packet answer = read_packet(stream, deadline);
  answer.take(start.body.size());
  for (std::uint64_t names = answer.take_number(1); names > 0; --names) answer.take_text();
  start.flags = keeps_connection;
  stream.write(start.encoded() +
                   encoded_tuple(own_id, answer.take_number(8), "+@str+@u64+@u32+@u32", hello_atom,
                                 with_length(own.version) + big_endian(own.session, 8) +
                                     big_endian(own.node, 4) + big_endian(own.timeout, 4)),
               deadline);
  answer = read_tuple(stream, own_id, deadline);
  return answer.take_number(8) == hello_atom ? std::nullopt : std::optional(answer.take_text());
}

ReceivedHandshake read_handshake(TlsStream& stream, const std::string& version,
                                 const Deadline& deadline) {
  constexpr std::uint64_t format_version = 3;
  const Packet start{.kind = server_start,
                     .data = format_version,
                     .body = new_process_id() + big_endian(1, 1) + with_length("generic-caf-app") +
                             big_endian(listener_id, 8) + big_endian(0, 1)};
  stream.write(start.encoded(), deadline);
  Packet hello = read_tuple(stream, listener_id, deadline);
  hello.take(sizeof hello_atom);
  ReceivedHandshake received{{hello.take_text()}, hello.from};
  if (received.version != version) return received;
  received.session = hello.take_number(8);
  received.node = hello.take_number(4);
  received.timeout = hello.take_number(4);
  return received;
}

void answer_handshake(TlsStream& stream, const ReceivedHandshake& received,
                      const std::string& version, const Deadline& deadline) {
  stream.write(received.version == version
                   ? encoded_tuple(listener_id, received.sender, "", hello_atom, "")
                   : encoded_tuple(listener_id, received.sender, "+@str", refusal_atom,
                                   with_length(version)),
               deadline);
}

}  // namespace pinion::actors
