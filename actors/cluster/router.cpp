#include "actors/cluster/router.hpp"

namespace pinion::actors {
namespace {

// Only halos have payloads. Their header is the member's number, and then that of each receive.

std::uint32_t word_of(std::string_view header, std::size_t place) {
  std::uint32_t word = 0;
  header.copy(reinterpret_cast<char*>(&word), sizeof word, place * sizeof word);
  return word;
}

Message to_message(HaloMessages halos) {
  Message message;
  const auto append = [&](std::uint32_t word) {
    message.header.append(reinterpret_cast<const char*>(&word), sizeof word);
  };
  append(halos.to);
  for (HaloMessage& halo : halos.all) {
    append(halo.number);
    message.payloads.push_back(std::move(halo.bytes));
  }
  return message;
}

HaloMessages to_halos(Message message) {
  HaloMessages halos{word_of(message.header, 0)};
  for (SharedBytes& payload : message.payloads)
    halos.all.push_back({word_of(message.header, halos.all.size() + 1), std::move(payload)});
  return halos;
}

}  // namespace

Receiver Router::receiver() {
  const std::shared_ptr<Router> self = shared_from_this();
  return {[self](std::string_view header, std::size_t bytes) {
            return self->allocate(word_of(header, 0), bytes);
          },
          [self](Message message) {
            if (message.payloads.empty())
              return post(self->parent_, Received{std::move(message.header)});
            self->deliver(to_halos(std::move(message)));
          },
          [self](Node node, std::string reason) {
            post(self->parent_, Disconnected{node, std::move(reason)});
          }};
}

void Router::set_nodes(std::weak_ptr<Transport> transport, Node own, std::vector<Node> nodes) {
  transport_ = std::move(transport);
  own_ = own;
  nodes_ = std::move(nodes);
}

caf::actor Router::start_member(caf::actor_system& system, const MemberSetup& setup) {
  caf::actor actor = spawn_member(system, setup);
  const auto yield_cores = [weak = transport_] {
    const std::shared_ptr<Transport> transport = weak.lock();
    return transport ? transport->yield_cores() : nullptr;
  };
  post(actor, HaloRoutes{std::bind_front(&Router::send, shared_from_this()), yield_cores});
  const std::scoped_lock lock(mutex_);
  LocalMember& member = members_[setup.member];
  member.actor = actor.address();
  member.allocate = [contexts = setup.contexts, device = setup.device](std::size_t bytes) {
    return opencl::take_halo_memory(*contexts, device, bytes);
  };
  for (HaloMessages& halos : std::exchange(member.early, {})) post(actor, std::move(halos));
  return actor;
}

void Router::send(HaloMessages halos) {
  const bool asks_for_table = halos.to == optimizer::ShardTask::table_source;
  const Node node = asks_for_table ? 0 : nodes_.at(halos.to);
  if (node == own_ && !asks_for_table) return deliver(std::move(halos));
  Message message = asks_for_table ? Message{serialise(TableRequest{halos.all.at(0).number})}
                                   : to_message(std::move(halos));
  if (node == own_) return post(parent_, Received{std::move(message.header)});
  if (const std::shared_ptr<Transport> transport = transport_.lock())
    transport->send(node, std::move(message));
}

SharedBytes Router::allocate(std::uint32_t member, std::size_t bytes) {
  std::unique_lock lock(mutex_);
  const std::function pin = members_[member].allocate;
  lock.unlock();
  return pin ? pin(bytes) : SharedBytes::of(std::vector<std::byte>(bytes));
}

void Router::deliver(HaloMessages halos) {
  const std::scoped_lock lock(mutex_);
  LocalMember& member = members_[halos.to];
  if (member.allocate) return post(member.actor, std::move(halos));
  member.early.push_back(std::move(halos));
}

}  // namespace pinion::actors
