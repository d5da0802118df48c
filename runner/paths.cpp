#include "runner/paths.hpp"

#include <set>

#include "core/io/checkpoint.hpp"
#include "core/io/hdf5/hdf5_reader.hpp"
#include "core/io/reading/source.hpp"
#include "core/io/writing/saver.hpp"
#include "core/support/messages.hpp"

namespace pinion::runner {
namespace {

namespace fs = std::filesystem;

/// Whether a file is HDF5 with datasets in it, and is neither damaged nor a checkpoint.
bool has_datasets(const fs::path& path) {
  std::error_code ignored;
  try {
    if (!fs::is_regular_file(path, ignored) || !io::is_hdf5(path)) return false;
    const io::Hdf5Reader file(path);
    return !file.has_attribute("/", "format_version") && !file.datasets().empty();
  } catch (const InputError&) {
    return false;
  }
}

class PathChecker {
 public:
  PathChecker(const RunOptions& options, const OtherFiles& others)
      : options_(options), others_(others) {}

  /// `dataset` is empty if the whole file is written.
  void add_output(const fs::path& path, const std::string& dataset) {
    claim(path, dataset);
    if (is_same(path, options_.resume.path.value_or("")) ||
        (!is_same(path, options_.checkpoint.path.value_or("")) && io::peek_at_checkpoint(path)))
      reject("an output would replace the checkpoint {}; give it a file of its own", path.string());
    for (const std::string& name : options_.loaded) check_input(path, dataset, name, "the model");
  }

  void add_checkpoint(const fs::path& path) {
    claim(path, "");
    if (has_datasets(path))
      reject("cannot write the checkpoint {}: that file has other data; name another, or delete it",
             path.string());
  }

 private:
  static bool is_same(const fs::path& path, const fs::path& other) {
    return !other.empty() && resolved_path(path) == resolved_path(other);
  }

  static void check_input(const fs::path& path, const std::string& dataset, const std::string& name,
                          const std::string& reader) {
    const io::Source source = with_context(name, [&] { return io::Source(name); });
    const bool stays = !dataset.empty() && source.kind == io::Source::hdf5;
    if (!source.part.empty() && !stays && is_same(path, source.path))
      reject("cannot write {}: {} reads a part of it", path.string(), reader);
  }

  void claim(const fs::path& path, const std::string& dataset) {
    AtomicFile::check_writable(path);
    std::error_code ignored;
    for (const std::string& file : others_.model) {
      if (is_same(path, file) && fs::is_regular_file(path, ignored))
        reject("cannot write {}: it is a file of the model", path.string());
    }
    for (const RunOptions::Source& source : options_.sources)
      check_input(path, dataset, source.path, fmt::format("the sensor '{}'", source.sensor));
    std::set<std::string>& datasets = datasets_of_[resolved_path(path)];
    if (!datasets.insert(dataset).second || (datasets.size() > 1 && datasets.contains("")))
      reject("two outputs would write {}; give each its own file", path.string());
  }

  const RunOptions& options_;
  const OtherFiles& others_;
  std::map<fs::path, std::set<std::string>> datasets_of_;
};

}  // namespace

void check_paths(const RunOptions& options, const OtherFiles& others) {
  PathChecker checker(options, others);
  if (options.report) checker.add_output(*options.report, "");
  // A pipe or a terminal can take the trace after the report.
  std::error_code ignored;
  if (!others.trace.empty() && !fs::is_other(others.trace, ignored))
    checker.add_output(others.trace, "");
  for (const OutputSpec& spec : options.outputs) {
    if (spec.path.empty()) continue;
    const io::Output output{io::Destination(path_at(spec, 0)), {spec.field, FieldRole::probe, {}}};
    const bool may_share =
        output.destination.format == io::Format::hdf5 && !has_file_for_each_time(spec);
    checker.add_output(output.destination.path, may_share ? output.dataset() : "");
  }
  if (options.checkpoint.path) checker.add_checkpoint(*options.checkpoint.path);
}

}  // namespace pinion::runner
