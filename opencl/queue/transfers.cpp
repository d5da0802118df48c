#include "opencl/queue/transfers.hpp"

#include <algorithm>
#include <cstring>

#include "opencl/queue/buffer_plane.hpp"
#include "optimizer/kernel/region.hpp"

namespace pinion::opencl {
namespace {

constexpr std::size_t staging_bytes = optimizer::max_sample_bytes;
constexpr std::size_t max_staged_bytes = 64 << 10;
constexpr std::size_t min_block_bytes = 64 << 10;
/// Pinned memory beyond this size is freed after each batch.
constexpr std::size_t max_kept_bytes = 64 << 20;

std::size_t aligned(std::size_t bytes, std::size_t alignment) {
  return (bytes + alignment - 1) / alignment * alignment;
}

/// Calls `copy(offset in the array, offset in the buffer, bytes)` for each row of a plane.
template <class Copy>
void for_each_row(const Shape& shape, const NumberFormat& format, const optimizer::Target& target,
                  const Copy& copy) {
  const std::int64_t each = target.element_bytes(format);
  const std::int64_t total = element_count(shape) * each;
  if (target.padded(shape) == shape) return copy(0, 0, total);
  const std::int64_t row = shape.back() * each;
  const std::int64_t pitch = target.padded(shape).back() * each;
  for (std::int64_t k = 0; k * row < total; ++k) copy(k * row, k * pitch, row);
}

}  // namespace

Transfers::Transfers(const cl::Context& context, const cl::Device& device, cl::CommandQueue queue,
                     const optimizer::Target& target)
    : context_(context),
      queue_(std::move(queue)),
      mapping_queue_(context, device),
      target_(target),
      alignment_(device.getInfo<CL_DEVICE_MEM_BASE_ADDR_ALIGN>() / 8) {
  stagings_.emplace_back(context_, mapping_queue_, staging_bytes);
}

std::byte* Transfers::allocate_pinned(std::size_t bytes) {
  bytes = aligned(bytes, 64);
  for (; current_block_ < blocks_.size() && block_used_ + bytes > blocks_[current_block_]->size();
       ++current_block_)
    block_used_ = 0;
  if (current_block_ == blocks_.size()) {
    blocks_.push_back(
        std::make_unique<PinnedMemory>(context_, mapping_queue_, std::max(bytes, min_block_bytes)));
  }
  block_used_ += bytes;
  return blocks_[current_block_]->data() + block_used_ - bytes;
}

cl_buffer_region Transfers::region_of(const Shape& shape, const NumberFormat& format,
                                      std::int64_t first_row) const {
  // The size is counted in rows, because with one axis the padding after a part would overwrite the
  // next part.
  const std::size_t row = bytes_of(optimizer::with_rows(shape, 1), format);
  return {row * first_row, row * optimizer::all_along(shape, 0).count};
}

const std::byte* Transfers::pinned_copy(const Shape& shape, const NumberFormat& format,
                                        const std::byte* elements) {
  const std::size_t bytes = region_of(shape, format, 0).size;
  std::byte* padded = allocate_pinned(bytes);
  if (target_.padded(shape) != shape) std::memset(padded, 0, bytes);
  for_each_row(shape, format, target_,
               [&](std::size_t in_array, std::size_t in_buffer, std::size_t count) {
                 std::memcpy(padded + in_buffer, elements + in_array, count);
               });
  return padded;
}

void Transfers::upload(const FormattedBuffer& to, const Array& values, std::int64_t first_row) {
  const auto [offset, bytes] = region_of(values.shape(), to.format, first_row);
  queue_.enqueueWriteBuffer(
      to.buffer, CL_FALSE, offset, bytes,
      pinned_copy(values.shape(), to.format,
                  to.format.rounds() ? encode(values, to.format).data() : values.bytes().data()));
}

void Transfers::upload(const FormattedBuffer& to,
                       const std::shared_ptr<const detail::StoredPlane>& plane) {
  sources_.push_back(plane);
  if (plane->on_host() == nullptr || plane->precision() != target_.precision || to.format.rounds())
    return upload(to, plane->to_array(target_.precision));
  write_rows(queue_, to.buffer, plane->shape(), target_, plane->on_host());
}

void Transfers::keep(SharedBuffer buffer, const Shape& shape, const NumberFormat& format) {
  kept_.push_back(
      std::make_shared<BufferPlane>(std::move(buffer), shape, format, target_, mapping_queue_));
}

void Transfers::upload(const FormattedBuffer& to, const Shape& shape, const Shape& origin,
                       const Array& values) {
  if (values.shape() == optimizer::with_rows(shape, values.shape()[0]))
    return upload(to, values, origin[0]);
  const BufferBox part = box_of(to, shape, {origin, values.shape()});
  std::byte* copy = allocate_pinned(part.bytes());
  std::memcpy(copy, to.format.rounds() ? encode(values, to.format).data() : values.bytes().data(),
              part.bytes());
  enqueue_write(queue_, part, copy);
}

bool Transfers::suits_staging(const Shape& shape, const NumberFormat& format) const {
  return bytes_of(shape, format) <= max_staged_bytes;
}

std::size_t Transfers::allocate_staging(std::size_t bytes) {
  bytes = aligned(bytes, alignment_);
  if (staging().used + bytes > staging_bytes && ++current_staging_ == stagings_.size())
    stagings_.emplace_back(context_, mapping_queue_, staging_bytes);
  staging().used += bytes;
  return staging().used - bytes;
}

std::size_t Transfers::stage(const Shape& shape, const NumberFormat& format) {
  const std::size_t offset = allocate_staging(bytes_of(shape, format));
  downloads_.push_back({staging().on_host.data() + offset, shape, format});
  return offset;
}

void Transfers::download(const FormattedBuffer& from, const Shape& shape, std::int64_t first_row) {
  const auto [offset, bytes] = region_of(shape, from.format, first_row);
  if (suits_staging(shape, from.format)) {
    const std::size_t place = stage(shape, from.format);
    queue_.enqueueCopyBuffer(from.buffer, staging().on_device, offset, place, bytes);
    return;
  }
  std::byte* to = allocate_pinned(bytes);
  downloads_.push_back({to, shape, from.format});
  queue_.enqueueReadBuffer(from.buffer, CL_FALSE, offset, bytes, to);
}

void Transfers::download(const FormattedBuffer& from, const Shape& shape, const Box& box) {
  const BufferBox part = box_of(from, shape, box);
  std::byte* to = allocate_pinned(part.bytes());
  downloads_.push_back({to, box.counts, from.format, false});
  enqueue_read(queue_, part, to);
}

cl::Buffer Transfers::reserve(const Shape& shape, const NumberFormat& format) {
  const cl_buffer_region region{stage(shape, format), bytes_of(shape, format)};
  cl::Buffer& part = staging().parts[{region.origin, region.size}];
  if (part() == nullptr)
    part = staging().on_device.createSubBuffer(CL_MEM_READ_WRITE, CL_BUFFER_CREATE_TYPE_REGION,
                                               &region);
  return part;
}

BufferOffset Transfers::reserve(std::int64_t count, std::int64_t stride,
                                const std::vector<Shape>& shapes,
                                const std::vector<std::int64_t>& offsets) {
  const std::size_t start = allocate_staging(count * stride);
  for (std::int64_t sample = 0; sample < count; ++sample) {
    for (std::size_t k = 0; k < shapes.size(); ++k)
      downloads_.push_back(
          {staging().on_host.data() + start + sample * stride + offsets[k], shapes[k]});
  }
  return {staging().on_device, start};
}

cl::Event Transfers::close() {
  cl::Event end;
  for (const Staging& one : stagings_) {
    if (one.used > 0)
      queue_.enqueueReadBuffer(one.on_device, CL_FALSE, 0, one.used, one.on_host.data(), nullptr,
                               &end);
  }
  if (end() == nullptr) queue_.enqueueMarkerWithWaitList(nullptr, &end);
  return end;
}

void Transfers::unpad(const Download& download, std::byte* into) const {
  if (!download.is_padded) {
    std::memcpy(into, download.data,
                element_count(download.shape) * target_.element_bytes(download.format));
    return;
  }
  for_each_row(download.shape, download.format, target_,
               [&](std::size_t in_array, std::size_t in_buffer, std::size_t count) {
                 std::memcpy(into + in_array, download.data + in_buffer, count);
               });
}

BatchResult Transfers::collect() {
  BatchResult result{.sent = std::exchange(sent_, {}), .kept = std::exchange(kept_, {})};
  for (const Download& download : downloads_) {
    std::byte* const plane =
        result.planes.emplace_back(Array::zeros(download.shape, target_.precision)).bytes().data();
    if (!download.format.is_narrow()) {
      unpad(download, plane);
      continue;
    }
    std::vector<std::byte> codes(element_count(download.shape) *
                                 target_.element_bytes(download.format));
    unpad(download, codes.data());
    decode(codes, download.format, target_.precision, plane);
  }
  downloads_.clear();
  received_.clear();
  sources_.clear();
  held_.clear();
  current_staging_ = current_block_ = block_used_ = 0;
  std::size_t kept = 0;
  std::erase_if(blocks_,
                [&](const auto& block) { return (kept += block->size()) > max_kept_bytes; });
  for (Staging& one : stagings_) {
    one.used = 0;
    if (one.parts.size() > staging_bytes / alignment_) one.parts.clear();
  }
  return result;
}

}  // namespace pinion::opencl
