#include "runner/output_notes.hpp"

#include "core/io/writing/saver.hpp"
#include "core/support/count.hpp"
#include "core/support/messages.hpp"

namespace pinion::runner {
namespace {

constexpr std::string_view output_key = "output ";
constexpr std::string_view lacks_key = "lacks ";
constexpr std::string_view checksum_key = "checksum ";

std::string name_without_dataset(const std::string& file) { return file.substr(0, file.find('/')); }

/// Returns a note's field, interval and file, if the text has the form FIELD@K=FILE.
std::optional<OutputNote> parse_spelling(const std::string& text) {
  for (std::size_t at = text.find('@'); at != std::string::npos; at = text.find('@', at + 1)) {
    const std::size_t equals = text.find_first_not_of("0123456789", at + 1);
    if (equals == std::string::npos || equals == at + 1 || text[equals] != '=') continue;
    return OutputNote{
        text.substr(0, at),
        parse_count(text.substr(at + 1, equals - at - 1), 1, "the interval of " + text),
        text.substr(equals + 1)};
  }
  return std::nullopt;
}

}  // namespace

bool OutputNote::shares_target_with(const OutputSpec& spec) const {
  if (name_without_dataset(file) != name_without_dataset(noted_file(spec))) return false;
  if (spec.path.empty()) return true;
  const io::Output output{io::Destination(spec.path), {spec.field, FieldRole::probe, {}}};
  const std::string dataset = file.substr(name_without_dataset(file).size());
  return output.destination.format != io::Format::hdf5 ||
         output.dataset() == (dataset.empty() ? '/' + field : dataset);
}

std::string OutputNote::spelling() const { return fmt::format("{}@{}={}", field, every, file); }

std::string noted_file(const OutputSpec& spec) {
  if (spec.path.empty()) return "-";
  const io::Destination destination(spec.path);
  return destination.path.filename().string() + destination.dataset;
}

std::vector<OutputNote> read_output_notes(const Notes& notes) {
  std::vector<OutputNote> all;
  for (const auto& [key, first] : notes) {
    if (!key.starts_with(output_key)) continue;
    const std::string spelling = key.substr(output_key.size());
    std::optional<OutputNote> note = parse_spelling(spelling);
    if (!note) continue;
    const std::string subject = "the checkpoint's note on " + spelling;
    note->first = parse_count(first, 0, subject);
    if (const auto lacks = notes.find(std::string(lacks_key) + spelling); lacks != notes.end())
      note->lacks = parse_count(lacks->second, 0, subject);
    if (const auto sum = notes.find(std::string(checksum_key) + spelling); sum != notes.end())
      note->checksum = sum->second;
    all.push_back(std::move(*note));
  }
  return all;
}

void add_output_note(const OutputNote& note, Notes& notes) {
  const std::string spelling = note.spelling();
  notes[std::string(output_key) + spelling] = std::to_string(note.first);
  if (note.lacks) notes[std::string(lacks_key) + spelling] = std::to_string(*note.lacks);
  if (!note.checksum.empty()) notes[std::string(checksum_key) + spelling] = note.checksum;
}

}  // namespace pinion::runner
