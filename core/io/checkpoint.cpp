// Version 1 of the format, which docs/checkpoints.md describes. Every later release must read it.
#include <zlib.h>

#include <algorithm>
#include <array>
#include <pinion/files.hpp>
#include <pinion/version.hpp>

#include "core/encoding.hpp"
#include "core/io/hdf5.hpp"
#include "core/io/input_stream.hpp"
#include "core/support/messages.hpp"

namespace pinion {
namespace {

constexpr std::int64_t format_version = 1;
constexpr std::array groups{"/params/", "/states/", "/sensors/"};
constexpr std::array elements{"real", "complex", "color"};
constexpr std::string_view seal_mark = "\npinion checkpoint crc32 ";
constexpr std::size_t seal_bytes = seal_mark.size() + 9;

/// The line that ends a file, with the checksum of the next so many bytes.
std::string seal_of(io::InputStream& stream, std::size_t bytes) {
  std::vector<std::byte> block(1 << 20);
  uLong crc = 0;
  for (std::size_t count = 1; bytes > 0 && count > 0; bytes -= count) {
    count = stream.read(std::span(block).first(std::min(bytes, block.size())));
    crc = crc32_z(crc, reinterpret_cast<const Bytef*>(block.data()), count);
  }
  return fmt::format("{}{:08x}\n", seal_mark, crc);
}

/// Empty if the file is as it was written.
std::string damage_to(const std::filesystem::path& path) {
  io::InputStream stream(path);
  const auto size = static_cast<std::size_t>(stream.file_size().value_or(0));
  const std::string expected = seal_of(stream, size - std::min(size, seal_bytes));
  const std::string found = stream.take(seal_bytes);
  if (found == expected) return {};
  return found.starts_with(seal_mark)
             ? "it is damaged: its checksum does not match"
             : "it is cut short, damaged, or no checkpoint: it does not end in a checksum";
}

/// HDF5 gives a meaning to slashes and dots.
std::string path_of(const FieldInfo& field) {
  std::string path = groups.at(static_cast<std::size_t>(field.role));
  for (const char c : field.name)
    path += c == '/' || c == '.' || c == '%' ? fmt::format("%{:02X}", int{c}) : std::string{c};
  return path;
}

template <class Enum, std::size_t count>
Enum one_of(const std::array<const char*, count>& spellings, const std::string& text) {
  const auto* found = std::ranges::find(spellings, text);
  if (found == spellings.end()) reject("it has the unknown word '{}'", text);
  return static_cast<Enum>(found - spellings.begin());
}

Checkpoint::Entry read_entry(const io::Hdf5Reader& file, const std::string& dataset) {
  Checkpoint::Entry entry{{file.text(dataset, "name"),
                           one_of<FieldRole>(groups, dataset.substr(0, dataset.rfind('/') + 1)),
                           {}},
                          file.read(dataset)};
  const Shape& shape = entry.value.shape();
  const auto split = shape.end() - std::clamp<std::int64_t>(file.number(dataset, "tensor_axes"), 0,
                                                            std::ssize(shape));
  entry.info.type = {{shape.begin(), split},
                     {split, shape.end()},
                     one_of<Element>(elements, file.text(dataset, "element"))};
  if (entry.info.role == FieldRole::sensor) entry.position = file.number(dataset, "position");
  return entry;
}

/// 0 if the file does not say.
std::int64_t version_of(const std::filesystem::path& path) {
  try {
    return io::Hdf5Reader(path).number("/", "format_version");
  } catch (const InputError&) {
    return 0;
  }
}

Checkpoint read_checkpoint(const std::filesystem::path& path) {
  const std::string damage = damage_to(path);
  if (const std::int64_t version = version_of(path); version > format_version)
    reject("it has format version {}, and this release reads up to {}; use a later Pinion", version,
           format_version);
  if (!damage.empty()) reject("{}", damage);

  const io::Hdf5Reader file(path);
  Checkpoint checkpoint{file.number("/", "time"),
                        one_of<Precision>(std::array{"f32", "f64"}, file.text("/", "precision"))};
  for (const std::string& dataset : file.datasets())
    checkpoint.fields.push_back(read_entry(file, dataset));
  for (const std::string& key : file.attributes("/notes"))
    checkpoint.notes[key] = file.text("/notes", key);
  return checkpoint;
}

}  // namespace

void save_checkpoint(const std::filesystem::path& path, const Checkpoint& checkpoint) {
  io::Hdf5Writer file(path, false);
  file.set("/", "format", "pinion checkpoint");
  file.set("/", "format_version", format_version);
  file.set("/", "written_by", std::string(version()));
  file.set("/", "time", checkpoint.time);
  file.set("/", "precision", to_string(checkpoint.precision));
  for (const auto& [info, value, position] : checkpoint.fields) {
    if (info.role == FieldRole::probe)
      reject("a checkpoint holds no probes, but has '{}'", info.name);
    expect_array("'" + info.name + "'", info.type, value);
    const std::string dataset = path_of(info);
    file.write(
        dataset,
        view_of(value, {value.shape(), {}, value.is_complex() ? Element::complex : Element::real}));
    file.set(dataset, "name", info.name);
    file.set(dataset, "tensor_axes", std::ssize(info.type.tensor));
    file.set(dataset, "element", elements.at(static_cast<std::size_t>(info.type.element)));
    if (info.role == FieldRole::sensor) file.set(dataset, "position", position);
  }
  file.add_group("/notes");
  for (const auto& [key, text] : checkpoint.notes) file.set("/notes", key, text);

  AtomicFile& draft = file.finish();
  io::InputStream written(draft.draft_path());
  draft.append(seal_of(written, written.file_size().value_or(0)));
  draft.commit(Durability::synced);
}

Checkpoint load_checkpoint(const std::filesystem::path& path) {
  return with_context("cannot read the checkpoint " + path.string(),
                      [&] { return read_checkpoint(path); });
}

}  // namespace pinion
