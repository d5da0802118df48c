#include "opencl/executor/register_values.hpp"

#include <algorithm>

#include "opencl/queue/buffer_plane.hpp"
#include "opencl/queue/launcher.hpp"

namespace pinion::opencl {

const cl::Buffer& RegisterValues::buffer_of(RegisterId id) const {
  const auto staged = staged_.find(id);
  return staged != staged_.end() ? staged->second : buffers_[id];
}

FormattedBuffer RegisterValues::formatted(RegisterId id) const {
  return {buffer_of(id), circuit_.registers[id].format};
}

std::vector<cl::Buffer> RegisterValues::buffers_of(const RegisterIds& ids,
                                                   Transfers& transfers) const {
  std::vector<cl::Buffer> all;
  for (RegisterId id : ids) {
    all.push_back(buffer_of(id));
    if (by_value_params_.contains(id)) transfers.upload(formatted(id), by_value(id));
  }
  return all;
}

void RegisterValues::bind(cl::Kernel& kernel, std::size_t first, const RegisterIds& ids) const {
  for (auto argument = static_cast<cl_uint>(first); const RegisterId id : ids) {
    if (circuit_.registers[id].is_by_value) {
      set_number(kernel, argument++, by_value(id));
    } else {
      kernel.setArg(argument++, buffer_of(id));
    }
  }
}

bool RegisterValues::assign(const WritePlane& write, Transfers& transfers) {
  const optimizer::Register& target = circuit_.registers[write.target];
  if (target.is_by_value) {
    by_value_params_[write.target] = write.values;
    return true;
  }
  const auto* stored = dynamic_cast<const BufferPlane*>(write.stored.get());
  if (stored == nullptr) return false;
  SharedBuffer buffer = stored->buffer_for(pool_.context(), target.format, circuit_.target);
  if (!buffer) return false;
  transfers.hold(buffers_.replace(write.target, std::move(buffer)));
  return true;
}

SharedBuffer RegisterValues::copy_of(RegisterId id, Transfers& transfers) {
  const std::int64_t bytes = circuit_.buffer_bytes(id);
  SharedBuffer copy = pool_.take(bytes);
  queues_.transfer("copy", [&] {
    queues_.in_order().enqueueCopyBuffer(buffers_of({id}, transfers)[0], *copy, 0, 0, bytes);
  });
  return copy;
}

void RegisterValues::unshare(const RegisterIds& ids, bool keeps_values, Transfers& transfers) {
  for (RegisterId id : ids) {
    if (buffers_.shared(id).use_count() <= 1) continue;
    transfers.hold(buffers_.replace(
        id, keeps_values ? copy_of(id, transfers) : pool_.take(buffers_.bytes(id))));
  }
}

void RegisterValues::keep(RegisterId id, Transfers& transfers) {
  const optimizer::Register& plane = circuit_.registers[id];
  const bool can_share = plane.kind == optimizer::Register::lasting && !plane.is_by_value;
  transfers.keep(can_share ? buffers_.shared(id) : copy_of(id, transfers), plane.shape,
                 plane.format);
}

bool RegisterValues::stage(const RegisterIds& ids, Transfers& transfers) {
  const auto& planes = circuit_.registers;
  const auto is_small = [&](RegisterId id) {
    return transfers.suits_staging(planes[id].shape, planes[id].format);
  };
  if (!std::ranges::all_of(ids, is_small)) return false;
  for (RegisterId id : ids) staged_[id] = transfers.reserve(planes[id].shape, planes[id].format);
  return true;
}

}  // namespace pinion::opencl
