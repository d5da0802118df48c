#include "runner/output_notes.hpp"

#include <boost/lexical_cast/try_lexical_convert.hpp>

#include "core/io/writing/saver.hpp"
#include "core/support/arithmetic.hpp"
#include "core/support/count.hpp"
#include "core/support/messages.hpp"

namespace pinion::runner {
namespace {

constexpr std::string_view output_key = "output ";
constexpr std::string_view lacks_key = "lacks ";
constexpr std::string_view checksum_key = "checksum ";
constexpr std::string_view frames_key = "frames ";
constexpr std::string_view last_key = "last ";
constexpr std::string_view clock_mark = "@time ";

std::string name_without_dataset(const std::string& file) { return file.substr(0, file.find('/')); }

/// Returns a note's field, interval and file, if the text has the form FIELD@K=FILE or
/// FIELD@time D=FILE.
std::optional<OutputNote> parse_spelling(const std::string& text) {
  for (std::size_t at = text.find('@'); at != std::string::npos; at = text.find('@', at + 1)) {
    if (text.compare(at, clock_mark.size(), clock_mark) == 0) {
      const std::string rest = text.substr(at + clock_mark.size());
      double interval = 0;
      if (boost::conversion::try_lexical_convert(rest.substr(0, rest.find('=')), interval))
        return OutputNote{.field = text.substr(0, at),
                          .file = rest.substr(rest.find('=') + 1),
                          .every_time = interval};
    }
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
  return !io::holds_several_fields(output.destination.format) ||
         output.dataset() == (dataset.empty() ? '/' + field : dataset);
}

std::string OutputNote::spelling() const {
  return every_time ? fmt::format("{}{}{}={}", field, clock_mark, *every_time, file)
                    : fmt::format("{}@{}={}", field, every, file);
}

std::string noted_file(const OutputSpec& spec) {
  if (spec.path.empty()) return "-";
  const io::Destination destination(spec.path);
  return destination.path.filename().string() + destination.dataset;
}

std::vector<OutputNote> read_output_notes(const Checkpoint& checkpoint) {
  std::vector<OutputNote> all;
  for (const auto& [key, first] : checkpoint.notes) {
    if (!key.starts_with(output_key)) continue;
    const std::string spelling = key.substr(output_key.size());
    std::optional<OutputNote> note = parse_spelling(spelling);
    if (!note) continue;
    const std::string subject = "the checkpoint's note on " + spelling;
    const auto text_under = [&](std::string_view prefix) {
      const auto found = checkpoint.notes.find(std::string(prefix) + spelling);
      return found == checkpoint.notes.end() ? std::string() : found->second;
    };
    note->first = parse_count(first, 0, subject);
    if (!text_under(lacks_key).empty())
      note->lacks = parse_count(text_under(lacks_key), 0, subject);
    note->checksum = text_under(checksum_key);
    if (note->every_time) {
      note->frames = parse_count(text_under(frames_key), 0, subject);
      note->last = parse_count(text_under(last_key), 0, subject);
    } else {
      note->frames = frames_between(note->first, checkpoint.time, note->every);
      note->last = note->first + (note->frames - 1) * note->every;
    }
    all.push_back(std::move(*note));
  }
  return all;
}

void add_output_note(const OutputNote& note, Notes& notes) {
  const std::string spelling = note.spelling();
  notes[std::string(output_key) + spelling] = std::to_string(note.first);
  if (note.lacks) notes[std::string(lacks_key) + spelling] = std::to_string(*note.lacks);
  if (!note.checksum.empty()) notes[std::string(checksum_key) + spelling] = note.checksum;
  if (!note.every_time) return;
  notes[std::string(frames_key) + spelling] = std::to_string(note.frames);
  notes[std::string(last_key) + spelling] = std::to_string(note.last);
}

std::int64_t frames_between(std::int64_t first, std::int64_t time, std::int64_t every) {
  return std::max<std::int64_t>(floor_div(time - first, every) + 1, 0);
}

}  // namespace pinion::runner
