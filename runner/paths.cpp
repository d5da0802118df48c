#include "runner/paths.hpp"

#include "core/io/checkpoint.hpp"
#include "core/io/hdf5/hdf5_reader.hpp"
#include "core/io/reading/sequence.hpp"
#include "core/io/reading/source.hpp"
#include "core/io/variables/selection.hpp"
#include "core/io/writing/finished_series.hpp"
#include "core/io/writing/saver.hpp"
#include "core/support/messages.hpp"

namespace pinion::runner {
namespace {

namespace fs = std::filesystem;

/// A pipe is not opened, since that would wait for its writer.
bool is_hdf5_file(const fs::path& path) {
  std::error_code ignored;
  return fs::is_regular_file(path, ignored) && io::is_hdf5(path);
}

/// Whether a file is HDF5 with datasets in it, and is neither damaged nor a checkpoint.
bool has_datasets(const fs::path& path) {
  try {
    if (!is_hdf5_file(path)) return false;
    const io::Hdf5Reader file(path);
    return !file.has_attribute("/", "format_version") && !file.datasets().empty();
  } catch (const InputError&) {
    return false;
  }
}

/// A file that a run will write, or one field's place in such a file.
struct Claim {
  fs::path path;
  /// It is empty if the whole file is written.
  std::string dataset{};
  /// Whether the data that the file has stays in it, or else makes `Saver::plan` refuse the run.
  bool keeps_data = false;
  /// Whether the path is the first of those that a name with `{step}` gives.
  bool is_one_of_many = false;
  fs::path resolved = resolved_path(path);
};

/// Both paths must be resolved.
bool is_within(const fs::path& path, const fs::path& folder) {
  const fs::path relative = path.lexically_relative(folder);
  return !relative.empty() && relative != "." && *relative.begin() != "..";
}

/// Returns the steps that an output may write, and whose numbers are in the name of an input. Any
/// step serves for an output to one file.
std::set<std::int64_t> steps_named_in(const std::string& input, const OutputSpec& spec,
                                      const RunOptions& options) {
  if (!has_file_for_each_time(spec)) return {0};
  constexpr std::size_t most_digits = 18;
  const bool may_end_anywhere = !options.steps || options.until || options.end_time;
  std::set<std::int64_t> steps;
  for (std::size_t first = 0; first < input.size(); ++first) {
    std::int64_t step = 0;
    for (const char digit : input.substr(first, most_digits)) {
      if (digit < '0' || digit > '9') break;
      step = 10 * step + (digit - '0');
      const bool is_due = spec.every ? step % *spec.every == 0 || options.until
                                     : spec.every_time || may_end_anywhere || step == options.steps;
      if (is_due && step <= options.steps.value_or(step)) steps.insert(step);
    }
  }
  return steps;
}

/// Whether an output that keeps its file's other fields would replace this array of the file.
bool replaces_array(const io::Output& output, std::string array) {
  const io::Destination& file = output.destination;
  if (!io::writing::has_finished_field(output)) return false;
  // Only another field of the file is sure to stay. A coordinate may go with the replaced field.
  io::Output selected = output;
  if (file.format != io::Format::hdf5) array = fs::path(array).filename();
  selected.destination.dataset = (fs::path("/") / array).lexically_normal();
  return selected.dataset() == fs::path(output.dataset()).lexically_normal() ||
         !io::writing::has_finished_field(selected);
}

class PathChecker {
 public:
  PathChecker(const RunOptions& options, const OtherFiles& others)
      : options_(options), others_(others) {}

  void add_output(const OutputSpec& spec) {
    const io::Output output = output_at(spec, 0);
    const io::Destination& file = output.destination;
    const bool is_one_of_many = has_file_for_each_time(spec);
    io::check_writable(file);
    add_result({file.path, io::holds_several_fields(file.format) ? output.dataset() : "",
                keeps_data(spec, file), is_one_of_many});
    for (const std::string& name : options_.loaded) check_selection(spec, name);
    for (const RunOptions::Source& source : options_.sources) check_selection(spec, source.path);
  }

  void add_whole_file(const fs::path& path) {
    AtomicFile::check_writable(path);
    add_result({path});
  }

  void add_checkpoint(const fs::path& path) {
    AtomicFile::check_writable(path);
    add({path});
    if (has_datasets(path))
      reject("cannot write the checkpoint {}: that file has other data; name another, or delete it",
             path.string());
  }

 private:
  static bool is_same(const fs::path& path, const fs::path& other) {
    return !other.empty() && resolved_path(path) == resolved_path(other);
  }

  static io::Output output_at(const OutputSpec& spec, std::int64_t step) {
    return {io::Destination(path_at(spec, step)), {spec.field, FieldRole::probe, {}}};
  }

  static bool keeps_data(const OutputSpec& spec, const io::Destination& file) {
    return io::can_be_added_to(file.format) &&
           (!has_file_for_each_time(spec) || !file.dataset.empty()) &&
           (file.format == io::Format::zarr || is_hdf5_file(file.path));
  }

  /// Refuses to replace an array that an input selects from, or a file of a sequence that it takes
  /// a part of.
  void check_selection(const OutputSpec& spec, const std::string& input) const {
    const io::Source source(input);
    const std::optional<io::SelectedPart> selected = io::split_selection(source.part);
    const bool is_sequence = source.kind == io::Source::sequence;
    if (!selected && (!is_sequence || source.part.empty())) return;
    const auto list_files = [&] { return io::find_sequence(source.path); };
    for (const fs::path& file :
         is_sequence ? with_context(input, list_files) : std::vector{source.path}) {
      const fs::path read = resolved_path(file);
      for (const std::int64_t step : steps_named_in(read, spec, options_)) {
        const io::Output output = output_at(spec, step);
        const io::Destination& written = output.destination;
        // A long sequence has too many candidates to resolve the path of each.
        if (is_sequence && written.path.filename() != file.filename()) continue;
        if (resolved_path(written.path) != read) continue;
        if (!is_sequence && keeps_data(spec, written) && !replaces_array(output, selected->name))
          continue;
        reject(
            "cannot write {}: the run reads only the selection {}, and the rest would be lost; "
            "save '{}' under another name",
            path_at(spec, step), input, spec.field);
      }
    }
  }

  static void check_input(const Claim& claim, const std::string& name, const std::string& reader) {
    const io::Source source = with_context(name, [&] { return io::Source(name); });
    if ((!source.part.empty() && !claim.keeps_data && is_same(claim.path, source.path)) ||
        is_within(resolved_path(source.path), claim.resolved))
      reject("cannot write {}: {} reads a part of it", claim.path.string(), reader);
  }

  void add_result(const Claim& claim) {
    const fs::path& path = claim.path;
    add(claim);
    if (is_same(path, options_.resume.path.value_or("")) ||
        (!is_same(path, options_.checkpoint.path.value_or("")) && io::peek_at_checkpoint(path)))
      reject("an output would replace the checkpoint {}; give it a file of its own", path.string());
    for (const std::string& name : options_.loaded) check_input(claim, name, "the model");
  }

  void add(const Claim& claim) {
    const fs::path& path = claim.path;
    std::error_code ignored;
    for (const std::string& file : others_.model) {
      if (is_same(path, file) && fs::is_regular_file(path, ignored))
        reject("cannot write {}: it is a file of the model", path.string());
    }
    for (const RunOptions::Source& source : options_.sources)
      check_input(claim, source.path, fmt::format("the sensor '{}'", source.sensor));
    for (const Claim& other : claims_) {
      const bool may_share = !claim.dataset.empty() && !other.dataset.empty() &&
                             claim.dataset != other.dataset &&
                             claim.is_one_of_many == other.is_one_of_many;
      if (!may_share && claim.resolved == other.resolved)
        reject("two outputs would write {}; give each its own file", path.string());
      if (is_within(claim.resolved, other.resolved) || is_within(other.resolved, claim.resolved))
        reject("two outputs would write {} and {}, of which one is within the other",
               other.path.string(), path.string());
    }
    claims_.push_back(claim);
  }

  const RunOptions& options_;
  const OtherFiles& others_;
  std::vector<Claim> claims_;
};

}  // namespace

void check_paths(const RunOptions& options, const OtherFiles& others) {
  PathChecker checker(options, others);
  if (options.report) checker.add_whole_file(*options.report);
  // A pipe or a terminal can take the trace after the report.
  std::error_code ignored;
  if (!others.trace.empty() && !fs::is_other(others.trace, ignored))
    checker.add_whole_file(others.trace);
  for (const OutputSpec& spec : options.outputs) {
    if (!spec.path.empty()) checker.add_output(spec);
  }
  if (options.checkpoint.path) checker.add_checkpoint(*options.checkpoint.path);
}

}  // namespace pinion::runner
