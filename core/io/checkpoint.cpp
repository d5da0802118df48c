// Version 1 of the format, which docs/reference/checkpoint-format.md describes. Every later release
// must read it.
#include "core/io/checkpoint.hpp"

#include <zlib.h>

#include <algorithm>
#include <array>
#include <pinion/files.hpp>
#include <pinion/version.hpp>

#include "core/fields/checkpoint_entry.hpp"
#include "core/fields/planes.hpp"
#include "core/io/base/input_stream.hpp"
#include "core/io/hdf5/hdf5_reader.hpp"
#include "core/support/messages.hpp"

namespace pinion {
namespace {

constexpr std::int64_t format_version = 1;
constexpr std::array groups{"/params/", "/states/", "/sensors/"};
constexpr std::array elements{"real", "complex", "color"};
constexpr std::string_view checksum_prefix = "\npinion checkpoint crc32 ";
constexpr std::size_t checksum_line_bytes = checksum_prefix.size() + 9;

/// Reads `bytes` bytes, and returns the line with their checksum that ends a checkpoint file.
std::string checksum_line(io::InputStream& stream, std::size_t bytes) {
  std::vector<std::byte> block(1 << 20);
  uLong crc = 0;
  for (std::size_t count = 1; bytes > 0 && count > 0; bytes -= count) {
    count = stream.read(std::span(block).first(std::min(bytes, block.size())));
    crc = crc32_z(crc, reinterpret_cast<const Bytef*>(block.data()), count);
  }
  return fmt::format("{}{:08x}\n", checksum_prefix, crc);
}

/// Describes how a file is damaged. Returns an empty string if its checksum matches.
std::string damage_to(const std::filesystem::path& path) {
  io::InputStream stream(path);
  const auto size = static_cast<std::size_t>(stream.file_size().value_or(0));
  const std::string expected = checksum_line(stream, size - std::min(size, checksum_line_bytes));
  const std::string found = stream.take(checksum_line_bytes);
  if (found == expected) return {};
  return found.starts_with(checksum_prefix)
             ? "it is damaged: its checksum does not match"
             : "it is cut short, damaged, or no checkpoint: it does not end in a checksum";
}

/// Returns the path of a field's dataset. Slashes and dots are escaped, because HDF5 interprets
/// them.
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

/// Reads everything about a field except its value.
Checkpoint::Entry read_entry(const io::Hdf5Reader& file, const std::string& dataset) {
  Checkpoint::Entry entry{{file.text(dataset, "name"),
                           one_of<FieldRole>(groups, dataset.substr(0, dataset.rfind('/') + 1)),
                           {}}};
  const Shape shape = file.shape_of(dataset);
  const auto split = shape.end() - std::clamp<std::int64_t>(file.number(dataset, "tensor_axes"), 0,
                                                            std::ssize(shape));
  entry.info.type = {{shape.begin(), split},
                     {split, shape.end()},
                     one_of<Element>(elements, file.text(dataset, "element"))};
  check_type(entry.info.type);
  if (entry.info.role == FieldRole::sensor) entry.position = file.number(dataset, "position");
  return entry;
}

/// Returns a file's format version, or 0 if it states none.
std::int64_t version_of(const std::filesystem::path& path) {
  try {
    return io::Hdf5Reader(path).number("/", "format_version");
  } catch (const InputError&) {
    return 0;
  }
}

void read_notes_into(Checkpoint& checkpoint, const io::Hdf5Reader& file) {
  for (const std::string& key : file.attributes("/notes"))
    checkpoint.notes[key] = file.text("/notes", key);
}

enum class LargeStates : std::uint8_t { loaded, left };

std::string context_for(const std::filesystem::path& path) {
  return "cannot read the checkpoint " + path.string();
}

Checkpoint read_checkpoint(const std::filesystem::path& path, LargeStates large_states) {
  const std::string damage = damage_to(path);
  if (const std::int64_t version = version_of(path); version > format_version)
    reject("it has format version {}, and this release reads up to {}; use a later Pinion", version,
           format_version);
  if (!damage.empty()) reject("{}", damage);

  const auto file = std::make_shared<const io::Hdf5Reader>(path);
  Checkpoint checkpoint{file->number("/", "time"),
                        one_of<Precision>(std::array{"f32", "f64"}, file->text("/", "precision"))};
  for (const std::string& dataset : file->datasets()) {
    Checkpoint::Entry& entry = checkpoint.fields.emplace_back(read_entry(*file, dataset));
    if (large_states == LargeStates::left && is_large_state(entry.info, checkpoint.precision)) {
      const auto read = [=, tensor = entry.info.type.tensor](const Box& points) {
        const Box box = points.with_axes(tensor);
        return with_context(context_for(path),
                            [&] { return file->read(dataset, box.first, box.counts); });
      };
      entry.read_rows = RowsByBoxes{entry.info.type.shape, read};
    } else {
      entry.value = file->read(dataset);
    }
  }
  read_notes_into(checkpoint, *file);
  return checkpoint;
}

ConstView numbers_of(const Array& value) {
  return view_of(value, {value.shape(), {}, value.is_complex() ? Element::complex : Element::real});
}

}  // namespace

io::UncommittedCheckpoint::UncommittedCheckpoint(const std::filesystem::path& path,
                                                 const Checkpoint& checkpoint)
    : file_(path, Hdf5Writer::new_file) {
  file_.set("/", "format", "pinion checkpoint");
  file_.set("/", "format_version", format_version);
  file_.set("/", "written_by", std::string(version()));
  file_.set("/", "time", checkpoint.time);
  file_.set("/", "precision", to_string(checkpoint.precision));
  for (const Checkpoint::Entry& entry : checkpoint.fields) add(entry);
  file_.add_group("/notes");
  for (const auto& [key, text] : checkpoint.notes) file_.set("/notes", key, text);
}

void io::UncommittedCheckpoint::add(const Checkpoint::Entry& entry) {
  const FieldInfo& info = entry.info;
  if (info.role == FieldRole::probe)
    reject("a checkpoint holds no probes, but has '{}'", info.name);
  check_entry(entry);
  const std::string dataset = path_of(info);
  if (entry.read_rows) {
    const Shape& shape = info.type.shape;
    const Array point = read_box(entry, Box::cell(Shape(shape.size())));
    const ConstView numbers = numbers_of(point);
    file_.write(dataset,
                {numeric_of(numbers.encoding(), numbers.type().element), info.type.array_shape()},
                {shape, std::ssize(point.bytes()), std::bind_front(read_box, std::cref(entry))});
  } else {
    file_.write(dataset, numbers_of(entry.value));
  }
  file_.set(dataset, "name", info.name);
  file_.set(dataset, "tensor_axes", std::ssize(info.type.tensor));
  file_.set(dataset, "element", elements.at(static_cast<std::size_t>(info.type.element)));
  if (info.role == FieldRole::sensor) file_.set(dataset, "position", entry.position);
}

void io::UncommittedCheckpoint::commit() {
  AtomicFile& temporary = file_.finish();
  InputStream written(temporary.temporary_path());
  temporary.append(checksum_line(written, written.file_size().value_or(0)));
  temporary.commit(Durability::synced);
}

std::optional<Checkpoint> io::peek_at_checkpoint(const std::filesystem::path& path) {
  std::error_code ignored;
  if (!std::filesystem::is_regular_file(path, ignored)) return std::nullopt;
  try {
    const Hdf5Reader file(path);
    Checkpoint checkpoint{file.number("/", "time")};
    read_notes_into(checkpoint, file);
    return checkpoint;
  } catch (const InputError&) {
    return std::nullopt;
  }
}

void save_checkpoint(const std::filesystem::path& path, const Checkpoint& checkpoint) {
  io::UncommittedCheckpoint(path, checkpoint).commit();
}

Checkpoint load_checkpoint(const std::filesystem::path& path) {
  return with_context(context_for(path),
                      [&] { return read_checkpoint(path, LargeStates::loaded); });
}

Checkpoint open_checkpoint(const std::filesystem::path& path) {
  return with_context(context_for(path), [&] { return read_checkpoint(path, LargeStates::left); });
}

}  // namespace pinion
