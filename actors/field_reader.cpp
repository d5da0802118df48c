#include "actors/field_reader.hpp"

#include "actors/base/callbacks.hpp"
#include "core/support/messages.hpp"

namespace pinion::actors {

BoxReader field_reader(Simulation simulation, std::string field, std::int64_t time,
                       std::string subject) {
  return [simulation = std::move(simulation), field = std::move(field), time,
          subject = std::move(subject)](const Box& box) {
    if (CallbackScope::is_active())
      reject("{} cannot be restored, or read in a callback; save it first", subject);
    Reply reply =
        simulation
            .submit({.windows = {{field, box.first, box.counts, Shape(box.counts.size(), 1)}}})
            .get();
    if (reply.time != time)
      reject("{} was taken at step {}, but the simulation is now at {}", subject, time, reply.time);
    return std::move(reply.windows[0]);
  };
}

}  // namespace pinion::actors
