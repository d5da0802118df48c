#pragma once

#include <map>

#include "opencl/queue/buffers.hpp"
#include "opencl/queue/queues.hpp"
#include "opencl/queue/transfers.hpp"

namespace pinion::opencl {

/// Where each register's value is: in a buffer that stored planes may share, in a part of the
/// staging buffer, or on the host. A `Transfers` argument is that of the batch being enqueued.
class RegisterValues {
 public:
  RegisterValues(const Plan& plan, BufferPool& pool, Queues& queues)
      : circuit_(plan.circuit), pool_(pool), queues_(queues), buffers_(plan) {}

  Buffers& buffers() { return buffers_; }
  const cl::Buffer& buffer_of(RegisterId id) const;
  FormattedBuffer formatted(RegisterId id) const;
  /// Returns the registers' buffers, for a reader that cannot take a param by value. Such params
  /// are uploaded first.
  std::vector<cl::Buffer> buffers_of(const RegisterIds& ids, Transfers& transfers) const;
  /// Returns the value of a register that is passed to kernels by value.
  const Array& by_value(RegisterId id) const { return by_value_params_.at(id); }
  /// Sets a kernel's arguments to some registers, from the argument `first` on.
  void bind(cl::Kernel& kernel, std::size_t first, const RegisterIds& ids) const;

  /// Does a write that needs no upload, and returns whether it was one.
  bool assign(const WritePlane& write, Transfers& transfers);
  /// Gives registers that share their buffers new ones, so that they can be written.
  void unshare(const RegisterIds& ids, bool keeps_values, Transfers& transfers);
  /// Makes a stored plane of a register. A state shares its buffer, and needs no copy.
  void keep(RegisterId id, Transfers& transfers);

  /// Makes kernels write these registers straight into a staging buffer, if all are small enough.
  bool stage(const RegisterIds& ids, Transfers& transfers);
  void end_staging() { staged_.clear(); }

 private:
  /// Returns a new buffer with the values of a register.
  SharedBuffer copy_of(RegisterId id, Transfers& transfers);

  const optimizer::KernelCircuit& circuit_;
  BufferPool& pool_;
  Queues& queues_;
  Buffers buffers_;
  /// The parts of the staging buffer that replace the buffers of a phase's results while it runs.
  std::map<RegisterId, cl::Buffer> staged_;
  std::map<RegisterId, Array> by_value_params_;
};

}  // namespace pinion::opencl
