#include "opencl/queue/transfers.hpp"

#include <algorithm>
#include <cstring>

#include "opencl/queue/buffer_plane.hpp"
#include "optimizer/kernel/rows.hpp"

namespace pinion::opencl {
namespace {

constexpr std::size_t staging_bytes = optimizer::max_sample_bytes;
constexpr std::size_t max_staged_bytes = 64 << 10;
constexpr std::size_t min_halo_queue_bytes = 16 << 10;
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
  return {row * first_row, row * optimizer::all_rows(shape).count};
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

bool Transfers::suits_halo_queue(const Shape& shape, const NumberFormat& format) const {
  return bytes_of(shape, format) > min_halo_queue_bytes && ir::is_dense(shape);
}

void Transfers::receive(const FormattedBuffer& to, const Shape& shape, std::int64_t first_row,
                        const RowBytes& bytes, HaloQueue* halos) {
  const cl_buffer_region region = region_of(shape, to.format, first_row);
  const std::byte* from = bytes.is_pinned ? peer_memory_.emplace_back(bytes).data.get()
                                          : pinned_copy(shape, to.format, bytes.data.get());
  if (halos != nullptr) return halos->upload(to.buffer, region, from);
  queue_.enqueueWriteBuffer(to.buffer, CL_FALSE, region.origin, region.size, from);
}

void Transfers::send(const FormattedBuffer& from, const Shape& shape, std::int64_t first_row,
                     HaloQueue* halos) {
  if (halos == nullptr) {
    download(from, shape, first_row);
  } else {
    downloads_.push_back(
        {.data = nullptr,
         .shape = shape,
         .halo_memory = halos->download(from.buffer, region_of(shape, from.format, first_row))});
  }
  downloads_.back().is_sent = true;
}

void Transfers::upload(const FormattedBuffer& to, const Shape& shape, const Shape& origin,
                       const Array& values) {
  if (values.shape() == optimizer::with_rows(shape, values.shape()[0]))
    return upload(to, values, origin[0]);
  const std::int64_t each = target_.element_bytes(to.format);
  std::byte* copy = allocate_pinned(values.size() * each);
  std::memcpy(copy, to.format.rounds() ? encode(values, to.format).data() : values.bytes().data(),
              values.size() * each);
  for_each_row_of_box(target_.padded(shape), origin, values.shape(),
                      [&](std::int64_t in_box, std::int64_t in_whole) {
                        queue_.enqueueWriteBuffer(to.buffer, CL_FALSE, in_whole * each,
                                                  values.shape().back() * each,
                                                  copy + in_box * each);
                      });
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
  for_each_row(download.shape, download.format, target_,
               [&](std::size_t in_array, std::size_t in_buffer, std::size_t count) {
                 std::memcpy(into + in_array, download.data + in_buffer, count);
               });
}

BatchResult Transfers::collect() {
  BatchResult result{.kept = std::exchange(kept_, {})};
  for (const Download& download : downloads_) {
    if (const std::shared_ptr<PinnedMemory>& halo_memory = download.halo_memory) {
      result.sent.push_back({{halo_memory, halo_memory->data()}, halo_memory->size(), true});
      continue;
    }
    if (!download.is_sent && !download.format.is_narrow()) {
      unpad(download, result.planes.emplace_back(Array::zeros(download.shape, target_.precision))
                          .bytes()
                          .data());
      continue;
    }
    const auto elements = std::make_shared<std::vector<std::byte>>(
        element_count(download.shape) * target_.element_bytes(download.format));
    unpad(download, elements->data());
    if (download.is_sent) {
      result.sent.push_back({{elements, elements->data()}, elements->size()});
    } else {
      Array& plane = result.planes.emplace_back(Array::zeros(download.shape, target_.precision));
      decode(*elements, download.format, target_.precision, plane.bytes().data());
    }
  }
  downloads_.clear();
  peer_memory_.clear();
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
