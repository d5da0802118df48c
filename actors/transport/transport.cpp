#include "actors/transport/transport.hpp"

#include <csignal>
#include <cstring>
#include <pinion/error.hpp>

namespace pinion::actors {

// The sizes and their count follow the header, so that a large header need not be moved.
std::string make_prefix(std::string header, const std::vector<SharedBytes>& payloads) {
  const auto append = [&](std::uint64_t number) {
    header.append(reinterpret_cast<const char*>(&number), sizeof number);
  };
  for (const SharedBytes& payload : payloads) append(payload.size);
  append(payloads.size());
  return header;
}

Message parse_prefix(std::string prefix, const Receiver* receiver) {
  const auto take_last = [&] {
    std::uint64_t number = 0;
    if (prefix.size() < sizeof number) throw Error("it is cut short");
    std::memcpy(&number, &prefix[prefix.size() - sizeof number], sizeof number);
    prefix.resize(prefix.size() - sizeof number);
    return number;
  };
  std::vector<std::uint64_t> sizes;
  for (std::uint64_t count = take_last(); count > 0; --count) sizes.push_back(take_last());
  Message message{std::move(prefix)};
  for (; !sizes.empty(); sizes.pop_back())
    message.payloads.push_back(receiver != nullptr
                                   ? receiver->allocate(message.header, sizes.back())
                                   : SharedBytes::of(std::vector<std::byte>(sizes.back())));
  return message;
}

void block_signals() {
  sigset_t signals;
  sigemptyset(&signals);
  for (const int signal : {SIGINT, SIGTERM, SIGPIPE}) sigaddset(&signals, signal);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
}

}  // namespace pinion::actors
