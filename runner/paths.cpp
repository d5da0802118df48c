#include "runner/paths.hpp"

#include "core/io/checkpoint.hpp"
#include "core/io/hdf5/hdf5_reader.hpp"
#include "core/io/reading/source.hpp"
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

class PathChecker {
 public:
  PathChecker(const RunOptions& options, const OtherFiles& others)
      : options_(options), others_(others) {}

  void add_output(const OutputSpec& spec) {
    const io::Output output{io::Destination(path_at(spec, 0)), {spec.field, FieldRole::probe, {}}};
    const io::Destination& file = output.destination;
    const bool is_one_of_many = has_file_for_each_time(spec);
    io::check_writable(file);
    add_result({file.path, io::holds_several_fields(file.format) ? output.dataset() : "",
                io::can_be_added_to(file.format) && (!is_one_of_many || !file.dataset.empty()) &&
                    (file.format == io::Format::zarr || is_hdf5_file(file.path)),
                is_one_of_many});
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
