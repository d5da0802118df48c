#include "core/io/writing/frame.hpp"

#include <cstring>

#include "core/io/base/input_file.hpp"
#include "core/io/base/npy.hpp"

namespace pinion::io {

ByteSource bytes_of_file(const std::filesystem::path& path) {
  const auto file = std::make_shared<const InputFile>(path);
  return {static_cast<std::int64_t>(file->size()),
          [file](std::int64_t offset, std::span<std::byte> into) {
            std::memcpy(into.data(), file->read(offset, into.size()).data(), into.size());
          }};
}

Frame lasting_copy(const Frame& frame, const std::filesystem::path& beside) {
  if (frame.bytes.is_in_memory()) {
    const auto copy = std::make_shared<std::vector<std::byte>>();
    frame.bytes.for_each_part([&](auto all) { copy->assign(all.begin(), all.end()); });
    return {frame.type,
            frame.encoding,
            {frame.bytes.size(), [copy](std::int64_t offset, std::span<std::byte> into) {
               std::memcpy(into.data(), &(*copy)[offset], into.size());
             }}};
  }
  AtomicFile file(beside);
  frame.bytes.for_each_part([&](auto part) { file.append(as_text(part)); });
  return {frame.type, frame.encoding, bytes_of_file(file.temporary_path())};
}

}  // namespace pinion::io
