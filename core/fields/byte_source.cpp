#include "core/fields/byte_source.hpp"

#include <utility>

#include "core/support/messages.hpp"

namespace pinion {

ByteSource::ByteSource(Shape shape, std::int64_t cell_bytes, BoxReader read)
    : size_(element_count(shape) * cell_bytes) {
  read_ = [shape = std::move(shape), cell_bytes, read = std::move(read)](
              std::int64_t offset, std::span<std::byte> into) {
    std::int64_t skipped = offset % cell_bytes;
    const std::int64_t cells = ceil_div(skipped + std::ssize(into), cell_bytes);
    for (const Box& box : boxes_of_run(shape, offset / cell_bytes, cells)) {
      const Array values = read(box);
      if (std::ssize(values.bytes()) != element_count(box.counts) * cell_bytes)
        reject("it holds another kind of number");
      const std::span<const std::byte> bytes = values.bytes().subspan(std::exchange(skipped, 0));
      const std::size_t count = std::min(bytes.size(), into.size());
      std::ranges::copy(bytes.first(count), into.begin());
      into = into.subspan(count);
    }
  };
}

ByteSource ByteSource::slice(std::int64_t offset, std::int64_t count) const {
  if (is_in_memory()) return memory_.subspan(offset, count);
  return {count, [offset, read = read_](std::int64_t first, std::span<std::byte> into) {
            read(offset + first, into);
          }};
}

std::span<const std::byte> ByteSource::part(std::int64_t offset, std::int64_t count,
                                            std::vector<std::byte>& buffer) const {
  if (is_in_memory()) return memory_.subspan(offset, count);
  buffer.resize(count);
  read_(offset, buffer);
  return buffer;
}

void ByteSource::for_each_part(const std::function<void(std::span<const std::byte>)>& visit) const {
  if (is_in_memory()) return visit(memory_);
  std::vector<std::byte> buffer;
  for (std::int64_t offset = 0; offset < size_; offset += part_bytes)
    visit(part(offset, std::min(part_bytes, size_ - offset), buffer));
}

}  // namespace pinion
